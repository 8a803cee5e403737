#pragma once

#include <array>
#include <optional>

#include "base/core/named.hpp"
#include "base/core/quantity.hpp"

namespace joulepod {

/// What holds a GPU's clock back. A limit is a cap, a clock lock or the board's power brake.
enum class Restraint { none, heat, limit };

inline constexpr std::array<Named<Restraint>, 3> restraint_names{
    {{"none", Restraint::none}, {"heat", Restraint::heat}, {"limit", Restraint::limit}}};
constexpr const auto& names_of(Restraint /*value*/) { return restraint_names; }

/// One sample of a GPU. Shares run from 0 to 1, and what the source lacks is empty.
struct GpuCounters {
  /// The shares of the time in which any kernel ran, and in which memory was read or written.
  std::optional<double> utilisation;
  std::optional<double> memory_utilisation;
  std::optional<int> processes;
  /// Without what the driver reserves.
  std::optional<Bytes> memory_used;
  std::optional<Frequency> sm_clock;
  std::optional<Power> power;
  Restraint restraint = Restraint::none;

  // From GPM or DCGM's profiling: means since the sample before.
  std::optional<double> sm;
  std::optional<double> tensor;
  /// Of the busiest of the FP16, FP32 and FP64 pipes.
  std::optional<double> floating_point;
  std::optional<double> dram;
  /// Both directions together.
  std::optional<Bandwidth> nvlink;
  std::optional<Bandwidth> pcie;
};

}  // namespace joulepod
