// After Xian Cai, "PUE is blind to the schedule" (2026). With P accelerators that sync every I of N
// steps:
//
//   one step        t_c = step time · (serial + (1 − serial) / P)
//   one collective  t_m = transfer / P + latency · √P
//   makespan            = N t_c + ⌈N / I⌉ t_m
//
// N grows to N (1 + cost · (1 − 1/I)) where syncing less often has a convergence cost.

#include "planning/study/two_phase.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace joulepod::study {

JobResult evaluate_two_phase(const TwoPhaseJob& job, double speed) {
  const double p = job.parallelism;
  const double steps = job.steps * (1 + job.convergence_cost * (1 - 1.0 / job.sync_interval));
  const Duration computing =
      steps * job.step_time * (job.serial_share + (1 - job.serial_share) / p) / speed;
  const Duration communicating =
      std::ceil(steps / job.sync_interval) * (job.transfer_time / p + job.latency * std::sqrt(p));
  const Duration makespan = computing + communicating;
  const double duty = computing / makespan;

  JobResult result{.parallelism = job.parallelism, .sync_interval = job.sync_interval};
  result.figures = {.steps = job.steps,
                    .makespan = makespan,
                    .duty_cycle = duty,
                    .communication_share = communicating / makespan,
                    .mean = duty * job.compute_power + (1 - duty) * job.communication_power,
                    .peak = std::max(job.compute_power, job.communication_power),
                    .communicating = job.communication_power,
                    .idle = job.idle_power,
                    .beside = job.host_power};
  if (const double least = job.least_interval_ratio * p; job.sync_interval < least)
    result.fault = fmt::format("sync_interval is below {:g}", least);
  return result;
}

}  // namespace joulepod::study
