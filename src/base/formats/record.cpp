#include "base/formats/record.hpp"

#include <cmath>

#include "base/core/utf8.hpp"
#include "base/formats/timestamp.hpp"

namespace joulepod {

std::string format_precise(Instant t) {
  const double total = std::round(t.since_epoch / units::s * 1000);
  const double seconds = std::floor(total / 1000);
  std::string text = format_rfc3339({seconds * units::s});
  const auto milliseconds = static_cast<int>(total - seconds * 1000);
  if (milliseconds != 0) text.insert(text.size() - 1, fmt::format(".{:03}", milliseconds));
  return text;
}

Instant parse_precise(const std::string& text) {
  const auto stamp = to_timestamp(text);
  if (!stamp || !stamp->day_first || !stamp->offset) {
    throw std::invalid_argument(quote(text) + " is not a time such as 2024-07-07T02:00:00Z");
  }
  return *stamp->day_first - *stamp->offset;
}

Result<void> edit_record(JsonInput& json, const std::function<void(JsonInput&)>& edit) {
  try {
    edit(json);
    return {};
  } catch (const std::exception& error) {
    return bad_input("{}", printable(error.what()));
  }
}

std::string compact(const Json& value) {
  return escape_controls_in_json(
      value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace));
}

}  // namespace joulepod
