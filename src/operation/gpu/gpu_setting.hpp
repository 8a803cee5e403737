#pragma once

#include "base/core/fields.hpp"
#include "operation/gpu/gpu.hpp"

namespace joulepod {

/// What joulepod can set on a GPU. A limit or profiles that the GPU lacks are empty, and so is a
/// clock that is not locked.
struct GpuSetting {
  std::optional<Power> limit;
  std::optional<NativeIds> profiles;
  std::optional<ClockRange> clock;

  bool operator==(const GpuSetting&) const = default;
};

void fields(auto& field, Like<ClockRange> auto& range) {
  field("low_hz", range.low);
  field("high_hz", range.high);
}

void fields(auto& field, Like<GpuSetting> auto& setting) {
  field("limit_w", setting.limit);
  field("native_profiles", setting.profiles);
  field("clock_lock", setting.clock);
}

void fields(auto& field, Like<PowerRange> auto& range) {
  field("lowest_w", range.lowest);
  field("highest_w", range.highest);
  field("factory_w", range.factory);
}

/// "655 W", "max_q+llm_training, 1000 W", "700 W, up to 1800 MHz".
std::string describe(const GpuSetting& setting);

}  // namespace joulepod
