#pragma once

#include <optional>
#include <string>

#include "base/core/load.hpp"

namespace joulepod::study {

/// What either job model says of a job.
struct JobFigures {
  /// The steps asked for, without those that local steps add.
  double steps = 0;
  Duration makespan;
  /// The shares of the makespan in which the accelerators compute, and communicate or wait.
  double duty_cycle = 0;
  double communication_share = 0;

  /// Of one accelerator, without its host and the network.
  Power mean;
  Power peak;
  Power communicating;
  Power idle;
  /// One accelerator's share of its host and the network.
  Power beside;

  /// The active ones draw working power. The rest of the reserved ones idle, with their hosts on.
  int active = 0;
  int reserved = 0;

  [[nodiscard]] Power it_power(Power working) const {
    return active * (working + beside) + (reserved - active) * (idle + beside);
  }
  [[nodiscard]] Power mean_it() const { return it_power(mean); }
  [[nodiscard]] Power peak_it() const { return it_power(peak); }
  [[nodiscard]] Load load() const { return Load::steady(makespan, mean_it()); }
};

/// The job of one point, on its cluster and under its profile.
struct JobResult {
  /// The accelerators that the job is spread over.
  std::optional<int> parallelism;
  std::optional<int> sync_interval;
  std::string layout;
  /// Why it cannot run; empty if it can.
  std::string fault;
  /// An infeasible job has them too, wherever its model gives them.
  std::optional<JobFigures> figures;
  /// The hardware's, for a site that states none.
  std::optional<double> liquid_fraction;
};

}  // namespace joulepod::study
