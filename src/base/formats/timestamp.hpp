#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/core/result.hpp"
#include "base/core/time.hpp"

namespace joulepod {

/// Which comes first in a date such as 01/02/2024.
enum class DateOrder { day_first, month_first };
Result<DateOrder> parse_date_order(std::string_view text);

/// A date and time as it was written, before its day order and time zone are settled.
struct Timestamp {
  /// The clock reading as if it were UTC, under each order that gives a real date.
  std::optional<Instant> day_first;
  std::optional<Instant> month_first;
  /// East of UTC, where the text says.
  std::optional<Duration> offset;
  /// The year has two digits, and is taken to stand last.
  bool short_year = false;

  [[nodiscard]] std::optional<Instant> reading(DateOrder order) const {
    return order == DateOrder::day_first ? day_first : month_first;
  }
};

/// Reads ISO 8601 and the spellings of spreadsheets: 2024/7/7 2:00, 07.07.2024 02:00,
/// 7/7/24 2:00 AM, 7 Jul 2024, 20240707T0200Z, Sun Jul 7 04:00:00 CEST 2024.
std::optional<Timestamp> to_timestamp(std::string_view text);

/// A time typed by a person: absolute, "now", or a span from now such as "36h".
Result<Instant> parse_time(std::string_view text, Instant now, Warnings& warnings);

/// For a time that starts a job or a limit. Slurm reads a date with no zone as local and
/// `parse_time` as UTC, so such a date is refused on a machine where the two differ.
Result<void> check_zone_is_clear(std::string_view text);

}  // namespace joulepod
