#pragma once

#include <optional>
#include <vector>

#include "base/formats/time_columns.hpp"
#include "base/formats/time_zone.hpp"
#include "base/formats/timestamp.hpp"

namespace joulepod {

/// What the user has said about times that a file leaves open.
struct TimeHints {
  std::optional<TimeZone> zone;
  std::optional<DateOrder> order;
};

/// Finds the header of a table of times and values, and drops title and footer rows.
Result<void> use_timed_header(Table& table, Warnings& warnings);

/// Each row's time. Empty for a local time that daylight saving skips.
using Times = std::vector<std::optional<Instant>>;
Result<Times> read_times(const Table& table, const TimeHints& hints, Warnings& warnings);
/// The same, but the end of an interval is not moved to its start. `set_back` is first taken off
/// each clock reading.
Result<Times> read_times_as_written(const Table& table, const TimeHints& hints, Warnings& warnings,
                                    Duration set_back = {});

/// The median time from one to the next, repeats aside; an hour if there is only one.
Duration usual_step(std::vector<Instant> times);

Failure not_a_time(const Table& table, std::size_t row, std::string_view text);

}  // namespace joulepod
