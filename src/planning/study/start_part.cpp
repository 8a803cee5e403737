#include "planning/study/start_part.hpp"

#include "base/formats/timestamp.hpp"
#include "base/formats/values.hpp"

namespace joulepod::study {
namespace {

constexpr double leap_year_hours = 366 * 24;

}  // namespace

bool states_start(const TomlTable& file) {
  const TomlTable plan = file.table("plan");
  return plan.has("start") || plan.has("earliest");
}

Result<StartPart> read_start_part(const TomlTable& file, Instant usual_start, Warnings& warnings) {
  const TomlTable plan = file.table("plan");
  StartPart part{.origin = usual_start};
  const auto date = [&](std::string_view text) -> Result<Instant> {
    if (to_timestamp(text)) return parse_time(text, {}, warnings);
    return bad_input("{} is not a date; write it like 2025-01-01T00:00Z", quote(text));
  };
  const auto date_or_span = [&](std::string_view text) {
    return parse_time(text, part.origin, warnings);
  };
  // `earliest` is a job file's name for the start.
  if (plan.has("earliest")) plan.update("earliest", date, part.origin);
  plan.update("start", date, part.origin);
  part.start =
      part.origin + plan.get("start_hour", number_in(0, leap_year_hours)).value_or(0) * units::h;
  part.text = format_rfc3339(part.start);
  plan.update("deadline", date_or_span, part.deadline);
  plan.update("power_limit", parse_power, part.power_limit);
  TRY(file.check_values());
  return part;
}

}  // namespace joulepod::study
