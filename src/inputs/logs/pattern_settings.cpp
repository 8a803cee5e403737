#include "inputs/logs/pattern_settings.hpp"

namespace joulepod {

Result<std::vector<StepFormat>> step_formats_of(const PatternSettings& settings) {
  if (!settings.pattern && settings.pattern_unit)
    return bad_input("--pattern-unit goes with --pattern");
  if (!settings.pattern) return known_step_formats();
  PatternUnit unit = PatternUnit::seconds;
  TRY(update(settings.pattern_unit, one_of(pattern_unit_names), unit));
  return std::vector{
      TRY(located(settings.pattern->place, pattern_format(settings.pattern->text, unit)))};
}

}  // namespace joulepod
