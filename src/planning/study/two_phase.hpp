#pragma once

#include "planning/study/job_result.hpp"

namespace joulepod::study {

/// The job model of Cai (2026): accelerators either compute or communicate.
struct TwoPhaseJob {
  double steps = 1;
  int parallelism = 1;
  int sync_interval = 1;
  /// Of one step on one accelerator, and the share of it that does not spread.
  Duration step_time;
  double serial_share = 0;
  /// The two terms of a collective.
  Duration transfer_time;
  Duration latency;
  Power compute_power;
  Power communication_power;
  Power idle_power;
  Power host_power;
  /// Feasible only if the sync interval is at least this many times the parallelism.
  double least_interval_ratio = 0;
  /// The share of steps that is added by never syncing.
  double convergence_cost = 0;
};

/// `speed` is the pace of the computing under a power profile. The counts of active and reserved
/// accelerators are left at 0.
JobResult evaluate_two_phase(const TwoPhaseJob& job, double speed = 1);

}  // namespace joulepod::study
