#pragma once

#include <array>

#include "operation/ledger/closure.hpp"
#include "operation/ledger/factors.hpp"

namespace joulepod {

/// How much of some energy was measured.
enum class Evidence { measured, partly_measured, estimated, simulated, unknown };

/// Sums over usage rows. Energy stays in millijoules, which a double adds exactly. A sum with an
/// unknown factor in it is NaN.
class Tally {
 public:
  enum Sum {
    rows,
    rows_with_gpu_energy,
    rows_with_host_energy,
    /// Of GPUs whose energy is known, or of a node or a job with no GPU.
    rows_lacking_host_energy,
    simulated_rows,
    /// From a meter or from telemetry, which also see a node between its jobs.
    watched_rows,
    gpu_s,
    job_gpu_s,
    unknown_gpu_s,
    unseen_gpu_s,
    throttled_s,
    throttle_known_s,
    /// Of jobs: the time whose activity is known, and the time and IT energy that were wasted.
    classified_gpu_s,
    wasted_gpu_s,
    wasted_mj,
    gpu_mj,
    host_mj,
    measured_mj,
    job_mj,
    idle_mj,
    unattributed_mj,
    typical_mj,
    /// IT energy whose PUE the meters gave.
    measured_pue_mj,
    facility_mj,
    distribution_mj,
    water_l,
    cost,
    carbon_kg,
    job_carbon_kg,
    idle_carbon_kg,
    market_carbon_kg,
    embodied_kg,
    job_embodied_kg,
    sum_count
  };

  /// `embodied_per_hour` is NaN where it is unknown.
  static Tally of(const UsageGroup& usage, const UsageKind& kind, const FactorIndex& factors,
                  double embodied_per_hour);

  double operator[](Sum sum) const { return sums_[sum]; }
  double& operator[](Sum sum) { return sums_[sum]; }
  void add(const Tally& other, double sign = 1) {
    // The compiler adds a copy several sums at a time, since it cannot overlap these.
    const std::array<double, sum_count> more = other.sums_;
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += sign * more[i];
  }

  /// Empty for NaN.
  [[nodiscard]] std::optional<double> known(Sum sum) const;
  /// Each is empty if there is usage, but none whose energy is known.
  [[nodiscard]] std::optional<Energy> gpu_energy() const;
  [[nodiscard]] std::optional<Energy> host_energy() const;
  [[nodiscard]] std::optional<Energy> it_energy() const;
  /// Idle and unattributed sums are also empty where nothing watched the nodes.
  [[nodiscard]] std::optional<Energy> energy(Sum sum) const;
  [[nodiscard]] std::optional<double> hours(Sum sum) const;
  [[nodiscard]] std::optional<Mass> mass(Sum sum) const;
  /// Of IT energy; empty where that is none.
  [[nodiscard]] std::optional<double> share_of_it(Sum sum) const;
  /// A tally does not count jobs, so `jobs` is 0.
  [[nodiscard]] FiledFigures figures() const;
  [[nodiscard]] Evidence evidence() const;
  /// Makes carbon unknown, as it is for a sum over grids of different bases.
  void forget_carbon();

 private:
  [[nodiscard]] bool has_energy() const;

  std::array<double, sum_count> sums_{};
};

}  // namespace joulepod
