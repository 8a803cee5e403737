#pragma once

#include <span>

#include "base/formats/timed_table.hpp"

// The columns of a table of jobs that hold times: as dates, numbers, "2h" or "1-02:00:00".

namespace joulepod {

/// What a column's name may start with, folded. A unit may follow.
using Stems = std::initializer_list<std::string_view>;

bool names_times(Stems stems, std::string_view heading);

struct TimeColumn {
  /// Empty if the table has none.
  std::optional<std::size_t> index;
  /// Of its bare numbers. Empty where the table does not say.
  std::optional<Duration> unit;
};

TimeColumn time_column(const Table& table, Stems stems);
/// If the first row gives units, hands them to the columns and drops it.
Result<void> take_units_row(Table& table, std::span<TimeColumn> columns);

/// One for each row.
using Spans = std::vector<std::optional<Duration>>;

Result<Spans> read_spans(const Table& table, const TimeColumn& column, Warnings& warnings);
/// Dates, or spans from the trace's zero. Either way, as spans from some zero.
Result<Spans> read_moments(const Table& table, const TimeColumn& column, const TimeHints& hints,
                           Warnings& warnings);

}  // namespace joulepod
