#include "operation/schedulers/slurm/local_time.hpp"

#include <ctime>

#include "base/core/text.hpp"
#include "base/formats/timestamp.hpp"

namespace joulepod {

std::string local_clock_time(Instant t) {
  const auto seconds = static_cast<std::time_t>(t.since_epoch / units::s);
  std::tm local{};
  ::tzset();
  ::localtime_r(&seconds, &local);
  return replace_all(format_rfc3339(t + static_cast<double>(local.tm_gmtoff) * units::s), "Z", "");
}

Result<Instant> parse_local_time(std::string_view text, Instant now) {
  if (text.starts_with("now+")) text.remove_prefix(std::string_view("now+").size());
  Warnings ignored;
  const Instant as_utc = TRY(parse_time(text, now, ignored));
  const std::optional<Timestamp> stamp = to_timestamp(text);
  if (!stamp || stamp->offset) return as_utc;
  const auto seconds = static_cast<std::time_t>(as_utc.since_epoch / units::s);
  std::tm reading{};
  ::gmtime_r(&seconds, &reading);
  reading.tm_isdst = -1;
  return Instant{static_cast<double>(std::mktime(&reading)) * units::s};
}

}  // namespace joulepod
