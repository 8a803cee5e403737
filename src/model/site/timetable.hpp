#pragma once

#include <bitset>
#include <vector>

#include "base/core/time.hpp"
#include "base/formats/time_zone.hpp"

namespace joulepod {

/// Times that come round on a site's own clocks, such as summer weekdays from 16:00 to 21:00.
/// By default it is always.
struct ClockWindow {
  /// Since midnight. With `to` before `from` it is both ends of each of its days.
  struct Hours {
    Duration from;
    Duration to = units::day;
  };
  /// Each as 100 × month + day, both included. With `last` before `first` it spans the new year.
  struct Season {
    int first = 101;
    int last = 1231;
  };

  std::vector<Season> seasons{Season{}};
  /// From Sunday as 0.
  std::bitset<7> weekdays{0x7f};
  std::vector<Hours> hours{Hours{}};
  /// Dates that count as Sundays, each as 10000 × year + 100 × month + day, in order.
  std::vector<int> holidays;

  /// `day` is 100 × month + day.
  [[nodiscard]] bool is_in_season(int day) const;
  [[nodiscard]] bool is_in_hours(Duration since_midnight) const;
  /// `reading` is what the clocks show, as if it were UTC.
  [[nodiscard]] bool contains(Instant reading) const;
};

/// A value that follows a site's clocks, through daylight saving.
struct Timetable {
  struct Entry {
    ClockWindow when;
    double value = 0;
  };

  /// Windows begin and end on multiples of this, as do all zones' offsets.
  static constexpr Duration step = 15 * units::min;

  TimeZone zone = TimeZone();
  /// The first that applies counts.
  std::vector<Entry> entries;
  double otherwise = 0;

  [[nodiscard]] double at(Instant t) const;
};

}  // namespace joulepod
