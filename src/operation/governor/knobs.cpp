#include "operation/governor/knobs.hpp"

#include <algorithm>
#include <cmath>

#include "model/hardware/catalog.hpp"

namespace joulepod {
namespace {

constexpr double cap_step_watts = 5;
/// NVIDIA's clocks go in steps of this size.
constexpr double clock_step_mhz = 15;
/// No setting is tried below this share of the top.
constexpr double lowest_tried_share = 0.25;

KnobRange knob_range(Knob knob, double lowest, double top, double step) {
  return {.knob = knob,
          .lowest = std::ceil(std::max(lowest, lowest_tried_share * top)),
          .top = std::floor(top),
          .step = step};
}

std::optional<Power> highest_cap(const GpuStatus& gpu) {
  return gpu.is_held_from_outside() ? gpu.enforced_limit : gpu.baseline.limit;
}

}  // namespace

std::optional<Power> limit_in_force(const GpuStatus& gpu) {
  return gpu.enforced_limit ? gpu.enforced_limit : gpu.applied.limit;
}

std::vector<KnobRange> knobs_of(const std::vector<GpuStatus>& gpus, const Abilities& abilities) {
  std::optional<Power> limit = highest_cap(gpus.front());
  std::optional<Frequency> clock = abilities.top_clock;
  for (const GpuStatus& gpu : gpus) {
    limit = std::min(limit, highest_cap(gpu));
    if (gpu.baseline.clock) clock = std::min(clock, std::optional(gpu.baseline.clock->high));
  }
  std::vector<KnobRange> knobs;
  if (abilities.power && limit) {
    knobs.push_back(knob_range(Knob::cap, abilities.power->lowest / units::W, *limit / units::W,
                               cap_step_watts));
  }
  if (abilities.locks_clocks && clock) {
    knobs.push_back(knob_range(Knob::clock, 0, *clock / units::MHz, clock_step_mhz));
  }
  std::erase_if(knobs, [](const KnobRange& range) { return range.lowest >= range.top; });
  return knobs;
}

Result<Power> assumed_host_power(const GpuStatus& gpu) {
  const SystemSpec like = TRY(load_catalog()).systems.front();
  const Power limit = highest_cap(gpu).value_or(like.gpu.curve.limit);
  return like.host_power / like.gpus_per_node * (limit / like.gpu.curve.limit);
}

}  // namespace joulepod
