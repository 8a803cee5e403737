#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "planning/calibrate/mixed_fit.hpp"
#include "planning/serving/site_runs.hpp"

// Corrects the serving model from a site's runs of one engine on one model of GPU.
//
// It is the mixed model of mixed_fit.hpp, in which a job is a model in one precision, and the part
// with a factor of its own is prefill. What that leaves of a run's error is then added for the same
// model at lengths near the run's. So what was measured is matched, and the run's own oddities fade
// with the distance from it. The error of a run with pools is largely its own layout's, so it
// counts for less in the fit, and what is left of it is added only for that layout.
namespace joulepod {

/// From catalog/calibration.toml, which explains them.
struct SitePriors {
  MixedPriors spread;
  double pooled_layout_noise = 0;
  double first_token_noise = 0;
  Duration front_end;
  double length_reach = 0;
  double measured_low = 1;
  double measured_high = 1;
};

/// The same for runs that differ only in their lengths, batch and layout.
std::string served_model_key(const Inference& inference);

class SiteFit {
 public:
  static Result<SiteFit> of(std::span<const SiteRun> runs, const ServingConstants& constants);

  [[nodiscard]] bool empty() const { return times_.empty(); }
  /// Sets the correction, and the range of time for what was measured.
  void correct(const Inference& inference, ServingConstants& constants) const;
  /// For a model with no run.
  [[nodiscard]] ServingCorrection common_correction() const;
  /// Measured over predicted for each run, by the fit to the others, to first order in the factors.
  [[nodiscard]] std::vector<double> held_out_ratios() const;

 private:
  struct Lengths {
    double input = 1;
    double output = 1;
  };
  struct Time {
    std::size_t run = 0;
    Lengths lengths;
    /// Empty for a run without pools.
    std::optional<ServingLayout> pools;
    /// The run's time by `time_ratio`, which is matched. Any other only informs the fit.
    bool main = true;
    LinearRun line;
  };
  /// The factors for a model at some lengths.
  struct Local {
    TimeFactors factors;
    /// How near the nearest such run without pools is, from 0 to 1.
    double nearby_without_pools = 0;
  };

  [[nodiscard]] Result<std::vector<Time>> times_of(const SiteRun& site_run, std::size_t index,
                                                   ServingConstants constants) const;
  [[nodiscard]] Local local(const std::string& model, Lengths lengths,
                            const std::optional<ServingLayout>& pools) const;
  /// Adds to `factors` what is left of the errors of the runs that have these `pools`. Returns how
  /// near the nearest of them is.
  double match_runs(const std::string& model, Lengths lengths,
                    const std::optional<ServingLayout>& pools, TimeFactors& factors) const;
  void solve();

  SitePriors priors_;
  std::vector<Time> times_;
  MixedFit mixed_;
};

}  // namespace joulepod
