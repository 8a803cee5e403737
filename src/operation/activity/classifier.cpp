#include "operation/activity/classifier.hpp"

#include <algorithm>

#include "operation/activity/constants.hpp"

namespace joulepod {
namespace {

bool moves_data(const GpuCounters& counters) {
  return std::max(counters.nvlink, counters.pcie) >= activity_constants().transfer;
}

/// `clock_share` narrows the margin, since real work at a low clock draws little too.
std::optional<bool> draws_near_idle(const GpuCounters& counters, const GpuEnvelope& envelope,
                                    double clock_share) {
  if (!counters.power || !envelope.limit) return std::nullopt;
  const Power margin = activity_constants().near_idle * (*envelope.limit - envelope.idle_power);
  return *counters.power <= envelope.idle_power + clock_share * margin;
}

/// SM activity is no evidence here: a collective that waits keeps its SMs spinning.
Activity classify_busy(const GpuCounters& counters, const GpuEnvelope& envelope) {
  const ActivityConstants& constants = activity_constants();
  const std::optional<double> traffic = std::max(counters.dram, counters.memory_utilisation);
  const double clock_share = counters.sm_clock.value_or(envelope.top_clock) / envelope.top_clock;
  const std::optional<bool> near_idle =
      draws_near_idle(counters, envelope, std::min(clock_share, 1.0));
  const bool shows_work = std::max(traffic, counters.tensor) >= constants.no_traffic ||
                          counters.floating_point >= constants.no_arithmetic || near_idle == false;
  if (shows_work) return Activity::working;
  return traffic && near_idle.has_value() ? Activity::hung : Activity::unknown;
}

bool has_no_process(const GpuCounters& counters) {
  const ActivityConstants& constants = activity_constants();
  if (!counters.processes)
    return counters.memory_used && *counters.memory_used < constants.least_of_a_process;
  return *counters.processes == 0 && counters.memory_used < constants.least_of_an_unlisted_process;
}

/// By all but the links.
Activity classify_kernels(const GpuCounters& counters, const GpuEnvelope& envelope) {
  if (!counters.utilisation) return Activity::unknown;
  if (*counters.utilisation >= activity_constants().busy) return classify_busy(counters, envelope);
  const std::optional<double> busiest =
      std::max({counters.utilisation, counters.memory_utilisation, counters.sm, counters.tensor,
                counters.floating_point, counters.dram});
  // Power also reveals engines that have no counter here, such as the video decoders.
  if (busiest >= activity_constants().quiet || draws_near_idle(counters, envelope, 1) == false)
    return Activity::working;
  return has_no_process(counters) ? Activity::empty : Activity::idle;
}

bool computes(const HeldSample& gpu) {
  return classify_kernels(gpu.counters, gpu.envelope) == Activity::working;
}

/// While any GPU computes, the traffic may be its own, and says nothing of the others.
bool job_only_moves_data(const HeldSample& waiting, std::span<const HeldSample> gpus,
                         const std::function<std::optional<Bandwidth>()>& network) {
  bool job_moves_data = false;
  for (const HeldSample& gpu : gpus) {
    if (gpu.held_since != waiting.held_since) continue;
    if (computes(gpu)) return false;
    job_moves_data = job_moves_data || moves_data(gpu.counters);
  }
  return job_moves_data ||
         (std::ranges::none_of(gpus, computes) && network() >= activity_constants().transfer);
}

}  // namespace

Activity classify(const GpuCounters& counters, const GpuEnvelope& envelope) {
  return moves_data(counters) ? Activity::working : classify_kernels(counters, envelope);
}

std::vector<Activity> classify_node(std::span<const HeldSample> gpus,
                                    const std::function<std::optional<Bandwidth>()>& network) {
  std::vector<Activity> activities;
  activities.reserve(gpus.size());
  for (const HeldSample& gpu : gpus) {
    Activity activity = classify(gpu.counters, gpu.envelope);
    const bool waits = activity == Activity::idle || activity == Activity::hung;
    if (gpu.is_shared && activity != Activity::empty) {
      activity = Activity::unknown;
    } else if (waits && job_only_moves_data(gpu, gpus, network)) {
      activity = Activity::working;
    }
    activities.push_back(activity);
  }
  return activities;
}

}  // namespace joulepod
