#include "base/core/time.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cmath>

namespace joulepod {
namespace {

constexpr std::array weekday_names{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
constexpr std::array month_names{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                 "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

}  // namespace

std::vector<Period> join_periods(std::vector<Period> periods, Duration longest_gap) {
  std::ranges::sort(periods, {}, &Period::begin);
  std::vector<Period> joined;
  for (const Period& period : periods) {
    if (!joined.empty() && period.begin <= joined.back().end + longest_gap) {
      joined.back() = joined.back().extended_to(period);
    } else {
      joined.push_back(period);
    }
  }
  return joined;
}

CivilTime to_civil(Instant t) {
  namespace chrono = std::chrono;
  const chrono::sys_seconds whole{chrono::seconds(std::llround(t.since_epoch / units::s))};
  const auto midnight = chrono::floor<chrono::days>(whole);
  const chrono::year_month_day date(midnight);
  const auto seconds = static_cast<int>((whole - midnight).count());
  return {.year = static_cast<int>(date.year()),
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .hour = seconds / 3600,
          .minute = seconds / 60 % 60,
          .second = seconds % 60,
          .weekday = static_cast<int>(chrono::weekday(midnight).c_encoding())};
}

std::optional<Instant> from_civil(const CivilTime& civil) {
  namespace chrono = std::chrono;
  const int seconds = civil.hour * 3600 + civil.minute * 60 + civil.second;
  if (civil.month > 12 || civil.day > 31 || civil.minute > 59 || civil.second > 60 ||
      seconds > 86400) {
    return std::nullopt;
  }
  const auto date = chrono::year(civil.year) / civil.month / civil.day;
  if (!date.ok()) return std::nullopt;
  const auto days = static_cast<double>(chrono::sys_days(date).time_since_epoch().count());
  return Instant{days * units::day + seconds * units::s};
}

Instant floor_to(Instant t, Duration step) { return {std::floor(t.since_epoch / step) * step}; }

Duration ceil_to(Duration span, Duration step) { return std::ceil(span / step) * step; }

std::string format_rfc3339(Instant t) {
  const CivilTime c = to_civil(t);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", c.year, c.month, c.day, c.hour,
                     c.minute, c.second);
}

std::string format_time(Instant t) {
  const CivilTime c = to_civil(t + 30 * units::s);
  return fmt::format("{} {:04}-{:02}-{:02} {:02}:{:02}", weekday_names.at(c.weekday), c.year,
                     c.month, c.day, c.hour, c.minute);
}

std::string format_day(Instant t) {
  const CivilTime c = to_civil(t);
  return fmt::format("{} {} {}", weekday_names.at(c.weekday), c.day, month_names.at(c.month - 1));
}

}  // namespace joulepod
