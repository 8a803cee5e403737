#include "operation/activity/busy_clock.hpp"

#include <algorithm>
#include <vector>

#include "operation/activity/constants.hpp"

namespace joulepod {

void BusyClock::add(const GpuCounters& counters, Frequency top_clock, Duration step,
                    std::optional<Duration> memory) {
  if (!counters.sm_clock || counters.utilisation < activity_constants().quiet || step <= Duration{})
    return;
  busy += step;
  if (memory) busy = std::min(busy, std::max(*memory, step));
  const double weight = step / busy;
  const auto share_held_by = [&](Restraint restraint) {
    return counters.restraint == restraint ? 1.0 : 0.0;
  };
  clock_share += weight * (*counters.sm_clock / top_clock - clock_share);
  heat_share += weight * (share_held_by(Restraint::heat) - heat_share);
  limit_share += weight * (share_held_by(Restraint::limit) - limit_share);
}

std::optional<Straggler> find_straggler(std::span<const ClockedGpu> gpus) {
  const ActivityConstants& constants = activity_constants();
  Duration longest_busy;
  for (const ClockedGpu& gpu : gpus) longest_busy = std::max(longest_busy, gpu.clock.busy);
  // A GPU that was busy for much less time is not in step with the others.
  std::vector<const ClockedGpu*> in_step;
  for (const ClockedGpu& gpu : gpus) {
    if (gpu.clock.busy > longest_busy / 4) in_step.push_back(&gpu);
  }
  if (in_step.size() < 2) return std::nullopt;
  std::ranges::stable_sort(in_step, {},
                           [](const ClockedGpu* gpu) { return gpu->clock.clock_share; });
  const double usual_clock = in_step[in_step.size() / 2]->clock.clock_share;

  std::optional<Straggler> slowest;
  for (const ClockedGpu* gpu : in_step) {
    const BusyClock& clock = gpu->clock;
    const double gap = 1 - clock.clock_share / usual_clock;
    const bool is_held_back = gap >= constants.straggler_clock_gap &&
                              clock.heat_share + clock.limit_share >= constants.straggler_held_back;
    if (!is_held_back) continue;
    if (slowest) {
      ++slowest->others;
      continue;
    }
    // A hot GPU is often at its cap as well, like its peers.
    const bool is_hot =
        clock.heat_share >= std::min(clock.limit_share, constants.straggler_held_back);
    slowest = Straggler{.node = std::string(gpu->node),
                        .index = gpu->index,
                        .cause = is_hot ? Restraint::heat : Restraint::limit,
                        .clock_gap = gap};
  }
  return slowest;
}

}  // namespace joulepod
