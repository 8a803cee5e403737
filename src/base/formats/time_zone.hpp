#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/core/result.hpp"
#include "base/core/time.hpp"

namespace date {
class time_zone;
}

namespace joulepod {

/// A zone of the IANA database, or a fixed offset.
class TimeZone {
 public:
  explicit TimeZone(Duration offset = {}) : offset_(offset) {}

  /// "Europe/Berlin", "UTC", "UTC+8" or "-07:00".
  static Result<TimeZone> parse(std::string_view name);

  /// This machine's, by TZ or /etc/localtime. Where they name no zone, its standard time.
  static TimeZone local();
  /// For an offset that a file states, and so may be impossible.
  static Result<TimeZone> at_offset(Duration offset);

  /// The two differ only in the hour that repeats when daylight saving ends.
  struct Instants {
    Instant first;
    Instant last;
  };

  /// When this zone's clocks show `reading`. Empty in the hour that daylight saving skips.
  [[nodiscard]] std::optional<Instants> when_clocks_show(Instant reading) const;
  /// What this zone's clocks show at `t`, as if it were UTC.
  [[nodiscard]] Instant clock_at(Instant t) const;

 private:
  Duration offset_;
  const date::time_zone* rules_ = nullptr;
};

}  // namespace joulepod
