#pragma once

#include <vector>

#include "model/site/footprint.hpp"
#include "planning/study/job_result.hpp"

// What one job and one site show, whatever the study sweeps.
namespace joulepod::study {

/// The score of one load, started at each whole hour of a day.
struct StartHours {
  Instant origin;
  Duration duration;
  std::vector<double> scores;

  [[nodiscard]] std::size_t best() const;
  [[nodiscard]] std::size_t worst() const;
  /// How much more the worst has than the best, as a share. Empty if the best is zero.
  [[nodiscard]] std::optional<double> excess() const;
};

StartHours by_start_hour(const Load& load, const Site& site, Instant origin);

/// What one more accelerator-hour of communication emits, at the year's mean.
struct CommunicationCarbon {
  Intensity intensity;
  Mass at_accelerator;
  /// With the host, the network and the facility's overhead.
  Mass at_meter;
};

struct AnnualPue {
  double liquid_fraction = 0;
  double pue = 0;
};

/// The job's mean power, held for 365 days from New Year.
struct SiteYear {
  double pue = 0;
  /// Empty for a fixed PUE.
  std::vector<AnnualPue> by_liquid_fraction;
  /// Empty with no grid.
  std::optional<CommunicationCarbon> communication;
};

SiteYear year_at(const Site& site, const JobFigures& job, Instant within,
                 const std::vector<double>& liquid_fractions);

struct PueCurve {
  struct Sample {
    double dry_bulb_c = 0;
    double pue = 0;
  };
  double liquid_fraction = 0;
  std::vector<Sample> samples;
};

/// At `assumed_humidity`. Empty for a fixed PUE.
std::vector<PueCurve> pue_by_temperature(const Site& site, Power it,
                                         const std::vector<double>& liquid_fractions);

}  // namespace joulepod::study
