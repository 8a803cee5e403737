#pragma once

#include "base/formats/setting.hpp"
#include "inputs/logs/step_reader.hpp"

namespace joulepod {

struct PatternSettings {
  OptionalSetting pattern, pattern_unit;
};

inline constexpr std::array<SettingKey<PatternSettings>, 2> pattern_keys{{
    {"pattern", &PatternSettings::pattern, "REGEX", "A line that ends a step, in any other format"},
    {"pattern_unit", &PatternSettings::pattern_unit, "UNIT",
     "What its group holds: s (default), ms, rate or step"},
}};

/// The pattern's format if there is one, and otherwise the known ones.
Result<std::vector<StepFormat>> step_formats_of(const PatternSettings& settings);

}  // namespace joulepod
