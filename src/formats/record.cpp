#include "formats/record.hpp"

#include <cmath>

#include "formats/timestamp.hpp"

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
  constexpr std::size_t dot = std::string_view("2024-07-07T02:00:00").size();
  std::string whole = text;
  double milliseconds = 0;
  if (text.size() == dot + 5 && text[dot] == '.') {
    milliseconds = std::stoi(text.substr(dot + 1, 3));
    whole.erase(dot, 4);
  }
  const auto stamp = to_timestamp(whole);
  if (!stamp || !stamp->day_first || !stamp->offset) {
    throw std::invalid_argument(quote(text) + " is not a time such as 2024-07-07T02:00:00Z");
  }
  const double seconds = (*stamp->day_first - *stamp->offset).since_epoch / units::s;
  return {(seconds * 1000 + milliseconds) / 1000 * units::s};
}

std::string compact(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace joulepod
