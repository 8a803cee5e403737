#pragma once

#include "model/hardware/gpu_model.hpp"
#include "operation/ledger/usage.hpp"

// Whether a reading can be true, and which source to believe. The meter and every import use
// these checks. The margins are wide, so that a reading that is only unusual passes.

namespace joulepod {

enum class ReadingFault {
  /// NaN, [N/A], or one of DCGM's marks for a blank.
  blank,
  power,
  counter_jumped,
  counter_fell,
  counter_stuck,
  counter_of_module,
  node_power,
  cpu_counter,
};

/// "a GPU's energy counter stood still"
std::string_view describe(ReadingFault fault);

bool is_blank_sample(double value);

/// The most that a GPU can be seen to draw.
Power most_power(const GpuRating& rating);
/// The same for all the GPUs of a node about which nothing is known.
Power most_for_unseen_gpus();
Power most_node_power(Power most_for_gpus);
/// A GPU that is on draws something, so 0 W is not possible.
bool is_possible_power(Power power, const GpuRating& rating);

/// Whether a counter can rise by `step` in `length`.
bool is_possible_step(Energy step, Duration length, const GpuRating& rating);
/// Whether a counter rose by less than any device uses. A sound one may be up to `lag` behind.
bool stands_still(Energy step, Duration length, Duration lag);
/// Whether a counter rose by far less than samples of the power show, as one in the wrong unit
/// does.
bool crawls(Energy step, Duration length, Power sampled);
/// Checks `is_possible_step` and `stands_still`. Empty for a step that can be true.
std::optional<ReadingFault> counter_fault(Energy step, Duration length, Duration lag,
                                          const GpuRating& rating);

struct KnownEnergy {
  Energy energy;
  Method method = Method::unknown;
  /// Why the counter was passed over.
  std::optional<ReadingFault> fault;
};

/// The better of a counter's step and the mean of the power samples, each of which has passed its
/// check or is empty. Empty with neither.
std::optional<KnownEnergy> best_gpu_energy(std::optional<Energy> counted,
                                           std::optional<Power> mean_power, Duration length,
                                           const GpuRating& rating);

/// What some whole nodes can draw together.
struct NodePowerRange {
  Power least;
  Power most;
};

enum class NodeEnergyVerdict { possible, too_high, too_low };
NodeEnergyVerdict check_node_energy(Energy energy, Duration length, NodePowerRange range);

}  // namespace joulepod
