#pragma once

#include <algorithm>
#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "base/core/quantity.hpp"

namespace joulepod {

/// A point in time, as the span since 1970-01-01T00:00Z.
struct Instant {
  Duration since_epoch;

  constexpr auto operator<=>(const Instant&) const = default;
};

constexpr Instant operator+(Instant t, Duration span) { return {t.since_epoch + span}; }
constexpr Instant operator-(Instant t, Duration span) { return {t.since_epoch - span}; }
constexpr Duration operator-(Instant a, Instant b) { return a.since_epoch - b.since_epoch; }

/// The half-open interval [begin, end).
struct Period {
  Instant begin;
  Instant end;

  [[nodiscard]] constexpr Duration length() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr Period clipped_to(Period other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  /// The shortest period that contains both.
  [[nodiscard]] constexpr Period extended_to(Period other) const {
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  constexpr bool operator==(const Period&) const = default;
};

/// The gap between two periods; negative if they overlap.
constexpr Duration time_between(Period a, Period b) {
  return std::max(a.begin - b.end, b.begin - a.end);
}

/// Sorts the periods, and joins those that overlap or are at most `longest_gap` apart.
std::vector<Period> join_periods(std::vector<Period> periods, Duration longest_gap);

/// A date and time of day in UTC. Months and days count from 1, weekdays from Sunday as 0.
struct CivilTime {
  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int weekday = 0;
};

CivilTime to_civil(Instant t);
/// Empty for a date that does not exist. 24:00 is the next midnight.
std::optional<Instant> from_civil(const CivilTime& civil);

/// The latest multiple of `step` that is not after `t`.
Instant floor_to(Instant t, Duration step);
Duration ceil_to(Duration span, Duration step);

/// "2024-07-07T02:00:00Z"
std::string format_rfc3339(Instant t);
/// "Sun 2024-07-07 02:00", in UTC and to the nearest minute.
std::string format_time(Instant t);
/// "Sun 7 Jul", in UTC.
std::string format_day(Instant t);

}  // namespace joulepod
