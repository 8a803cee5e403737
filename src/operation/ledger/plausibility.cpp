#include "operation/ledger/plausibility.hpp"

namespace joulepod {
namespace {

// These margins are assumed, and come from no data sheet.

/// A cap holds only on average. One sample may exceed it, by a greater share on a small GPU.
constexpr double overshoot_factor = 1.5;
constexpr Power overshoot_power = 50 * units::W;
constexpr Power most_for_any_gpu = 3 * units::kW;
constexpr double most_gpus_in_a_node = 8;
constexpr Power most_for_any_host = 6 * units::kW;
constexpr Power least_for_any_device = 0.5 * units::W;
/// A counter may be read this long after the clock, while the driver wakes.
constexpr Duration reading_delay = 5 * units::s;
/// How far a counter and the samples of the same GPU's power may differ, and still agree.
constexpr double agreement = 0.05;
/// A GPU idles at over a twentieth of its limit, so no two samples can be this far above the mean.
constexpr double least_share_of_samples = 0.02;
/// Slurm's reading of a job's nodes starts and ends at its own samples.
constexpr Duration node_sampling = units::min;

/// DCGM_FP64_BLANK of dcgm_structs.h. Its other marks, and those for 64-bit integers, are higher.
constexpr double dcgm_blank = 0x1p47;

}  // namespace

std::string_view describe(ReadingFault fault) {
  switch (fault) {
    case ReadingFault::blank:
      return "a GPU's sample had no value";
    case ReadingFault::power:
      return "a GPU's power reading was one that it cannot draw";
    case ReadingFault::counter_jumped:
      return "a GPU's energy counter jumped by more than it can use";
    case ReadingFault::counter_fell:
      return "a GPU's energy counter fell or was reset";
    case ReadingFault::counter_stuck:
      return "a GPU's energy counter stood still";
    case ReadingFault::counter_of_module:
      return "a GPU's energy counter covered its whole module with the CPU";
    case ReadingFault::node_power:
      return "the node's power reading was more than it can draw";
    case ReadingFault::cpu_counter:
      break;
  }
  return "a CPU's energy counter jumped or stood still";
}

bool is_blank_sample(double value) { return !(std::abs(value) < dcgm_blank); }

Power most_power(const GpuRating& rating) {
  return rating.limit ? overshoot_factor * *rating.limit + overshoot_power : most_for_any_gpu;
}

Power most_for_unseen_gpus() { return most_gpus_in_a_node * most_for_any_gpu; }

Power most_node_power(Power most_for_gpus) { return most_for_gpus + most_for_any_host; }

bool is_possible_power(Power power, const GpuRating& rating) {
  return power > Power{} && power <= most_power(rating);
}

bool is_possible_step(Energy step, Duration length, const GpuRating& rating) {
  const Power most = most_power(rating) + rating.rest_of_module.value_or(Power{});
  return step >= Energy{} && step <= most * (length + reading_delay);
}

bool stands_still(Energy step, Duration length, Duration lag) {
  return step < least_for_any_device * (length - lag);
}

bool crawls(Energy step, Duration length, Power sampled) {
  return step > Energy{} && step < least_share_of_samples * sampled * length;
}

std::optional<ReadingFault> counter_fault(Energy step, Duration length, Duration lag,
                                          const GpuRating& rating) {
  if (step < Energy{}) return ReadingFault::counter_fell;
  if (!is_possible_step(step, length + lag, rating)) return ReadingFault::counter_jumped;
  if (stands_still(step, length, lag)) return ReadingFault::counter_stuck;
  return std::nullopt;
}

std::optional<KnownEnergy> best_gpu_energy(std::optional<Energy> counted,
                                           std::optional<Power> mean_power, Duration length,
                                           const GpuRating& rating) {
  if (counted && !rating.rest_of_module)
    return KnownEnergy{.energy = *counted, .method = Method::counter};
  if (mean_power) {
    KnownEnergy integrated{.energy = *mean_power * length, .method = Method::integrated};
    if (!counted) return integrated;
    const Energy difference = std::max(*counted - integrated.energy, integrated.energy - *counted);
    if (difference <= agreement * integrated.energy)
      return KnownEnergy{.energy = *counted, .method = Method::counter};
    integrated.fault = ReadingFault::counter_of_module;
    return integrated;
  }
  if (!counted) return std::nullopt;
  const Energy least = std::min(*counted, rating.idle * length);
  return KnownEnergy{.energy = std::max(*counted - *rating.rest_of_module * length, least),
                     .method = Method::estimated,
                     .fault = ReadingFault::counter_of_module};
}

NodeEnergyVerdict check_node_energy(Energy energy, Duration length, NodePowerRange range) {
  if (energy > range.most * (length + node_sampling)) return NodeEnergyVerdict::too_high;
  if (energy < range.least * (length - node_sampling)) return NodeEnergyVerdict::too_low;
  return NodeEnergyVerdict::possible;
}

}  // namespace joulepod
