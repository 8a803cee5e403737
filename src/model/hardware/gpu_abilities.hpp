#pragma once

#include <optional>
#include <vector>

#include "base/core/quantity.hpp"
#include "model/hardware/native_profile.hpp"

namespace joulepod {

struct PowerRange {
  Power lowest;
  Power highest;
  Power factory;

  bool operator==(const PowerRange&) const = default;
};

/// The settings that a GPU supports. Those that it lacks are empty.
struct Abilities {
  std::optional<PowerRange> power;
  std::optional<Frequency> top_clock;
  bool locks_clocks = false;
  std::vector<NativeProfile> native;
  /// Without persistence mode, the driver forgets every setting when its last client leaves.
  std::optional<bool> persistent;
};

}  // namespace joulepod
