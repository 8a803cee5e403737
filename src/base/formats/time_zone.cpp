#include "base/formats/time_zone.hpp"

#include <date/tz.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>

#include "base/core/text.hpp"
#include "base/formats/timestamp.hpp"

namespace joulepod {

Result<TimeZone> TimeZone::parse(std::string_view name) {
  const auto offset =
      to_timestamp(fmt::format("2000-01-01 00:00 {}", name)).value_or(Timestamp{}).offset;
  // The database comes first for a name such as CET, which there has daylight saving.
  const bool universal = fold(name) == "utc" || fold(name) == "gmt" || fold(name) == "z";
  if (offset && (universal || std::ranges::any_of(name, is_digit))) return TimeZone(*offset);
  std::vector<std::string> names;
  try {
    const std::string wanted = lower(trim(name));
    for (const date::time_zone& rules : date::get_tzdb().zones) {
      if (lower(rules.name()) == wanted) {
        TimeZone zone;
        zone.rules_ = &rules;
        return zone;
      }
      names.push_back(rules.name());
    }
  } catch (const std::runtime_error& error) {
    return failure("cannot read the time zone database ({}); install tzdata", error.what());
  }
  if (offset) return TimeZone(*offset);
  return bad_input("unknown time zone {}; write a name such as {}, or an offset such as +01:00",
                   quote(name), nearest(name, names).value_or("Europe/Berlin"));
}

Result<TimeZone> TimeZone::at_offset(Duration offset) {
  if (std::abs(offset / units::h) <= 14 && std::remainder(offset / units::min, 1) == 0)
    return TimeZone(offset);
  return bad_input("the UTC offset of {:g} s is impossible; write it like 3600", offset / units::s);
}

std::optional<TimeZone::Instants> TimeZone::when_clocks_show(Instant reading) const {
  if (rules_ == nullptr) return Instants{reading - offset_, reading - offset_};
  const date::local_info info = rules_->get_info(
      date::local_seconds(std::chrono::seconds(std::llround(reading.since_epoch / units::s))));
  if (info.result == date::local_info::nonexistent) return std::nullopt;
  const auto under = [&](const date::sys_info& rule) {
    return reading - static_cast<double>(rule.offset.count()) * units::s;
  };
  const bool repeats = info.result == date::local_info::ambiguous;
  return Instants{under(info.first), under(repeats ? info.second : info.first)};
}

Instant TimeZone::clock_at(Instant t) const {
  if (rules_ == nullptr) return t + offset_;
  const std::chrono::seconds since_epoch(std::llround(std::floor(t.since_epoch / units::s)));
  const date::sys_info rule = rules_->get_info(date::sys_seconds(since_epoch));
  return t + static_cast<double>(rule.offset.count()) * units::s;
}

TimeZone TimeZone::local() {
  std::error_code ignored;
  const char* variable = std::getenv("TZ");
  const std::string name =
      variable != nullptr ? variable : std::filesystem::read_symlink("/etc/localtime", ignored);
  constexpr std::string_view folder = "zoneinfo/";
  std::size_t skipped = name.starts_with(':') ? 1 : 0;
  if (contains(name, folder)) skipped = name.find(folder) + folder.size();
  // TZ=UTC+8 is west of Greenwich, unlike the same words in a flag.
  if (const auto zone = parse(name.substr(skipped)); zone && zone->rules_ != nullptr) return *zone;
  ::tzset();
  return TimeZone(static_cast<double>(-::timezone) * units::s);
}

}  // namespace joulepod
