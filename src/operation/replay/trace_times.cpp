#include "operation/replay/trace_times.hpp"

#include <algorithm>
#include <array>

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "inputs/sacct/sacct_row.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<Duration>, 14> unit_words{{{"ms", units::s / 1000},
                                                      {"s", units::s},
                                                      {"sec", units::s},
                                                      {"secs", units::s},
                                                      {"seconds", units::s},
                                                      {"min", units::min},
                                                      {"mins", units::min},
                                                      {"minutes", units::min},
                                                      {"h", units::h},
                                                      {"hr", units::h},
                                                      {"hrs", units::h},
                                                      {"hours", units::h},
                                                      {"d", units::day},
                                                      {"days", units::day}}};

constexpr Duration latest_time = (limits::last_year - limits::first_year) * 365 * units::day;

std::optional<Duration> unit_named(std::string_view word) {
  const auto* const found = std::ranges::find(unit_words, word, &Named<Duration>::name);
  return found == unit_words.end() ? std::nullopt : std::optional(found->value);
}

/// What follows a stem in the heading, if that is nothing, a unit or "utc".
std::optional<std::string> suffix_after(Stems stems, std::string_view heading) {
  const std::string folded = fold(heading);
  for (const std::string_view stem : stems) {
    if (!folded.starts_with(stem)) continue;
    std::string suffix = folded.substr(stem.size());
    if (suffix.empty() || suffix == "utc" || unit_named(suffix)) return suffix;
  }
  return std::nullopt;
}

/// A cell that says its own unit, or is a clock. Slurm writes UNLIMITED for no time limit.
Result<std::optional<Duration>> spelled_span(std::string_view cell) {
  if (is_missing(cell) || fold(cell) == "unlimited") return std::nullopt;
  const auto colons = std::ranges::count(cell, ':');
  if (colons == 2) return sacct_span(cell, units::s);
  if (colons == 1) {
    return bad_input("{} is ambiguous, as it may be hours or minutes; write HH:MM:SS", quote(cell));
  }
  return TRY(parse_duration_or_zero(cell));
}

bool is_spelled(std::string_view cell) {
  return contains(cell, ":") || (!to_number(cell) && !is_missing(cell) && spelled_span(cell));
}

Result<Spans> spans_up_to(const Table& table, const TimeColumn& column, Duration most,
                          Warnings& warnings) {
  Spans spans(table.rows());
  if (!column.index) return spans;
  const std::string& name = table.header()[*column.index];
  const auto cell = [&](std::size_t row) { return table.cell(row, *column.index); };

  const Numbers numbers = TRY(table.numbers(
      *column.index, [](std::string_view text) { return is_missing(text) || is_spelled(text); }));
  const Duration unit = column.unit.value_or(units::s);
  if (!column.unit &&
      std::ranges::any_of(numbers, [](auto number) { return number.has_value(); })) {
    warnings.push_back(fmt::format(
        "{}: {} names no unit, and is read as seconds; end it in _s, _min or _h to say which",
        table.where_header(), quote(name)));
  }

  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (numbers[row]) {
      spans[row] = *numbers[row] * unit;
    } else if (is_spelled(cell(row))) {
      spans[row] = TRY(located(table.where(row), spelled_span(cell(row))));
    }
    if (spans[row] && (*spans[row] < Duration{} || *spans[row] > most)) {
      return bad_input("{}: {} is {}; it must be from 0 to {:.0f}", table.where(row), quote(name),
                       quote(cell(row)), most / unit);
    }
  }
  return spans;
}

}  // namespace

bool names_times(Stems stems, std::string_view heading) {
  return suffix_after(stems, heading).has_value();
}

TimeColumn time_column(const Table& table, Stems stems) {
  for (std::size_t index = 0; index < table.header().size(); ++index) {
    if (const auto suffix = suffix_after(stems, table.header()[index]))
      return {index, unit_named(*suffix)};
  }
  return {};
}

Result<void> take_units_row(Table& table, std::span<TimeColumn> columns) {
  bool has_units = false;
  for (TimeColumn& column : columns) {
    if (!column.index) continue;
    const std::string_view cell = table.cell(0, *column.index);
    const std::optional<Duration> unit = unit_named(fold(cell));
    if (!unit) continue;
    if (column.unit && column.unit != unit) {
      return bad_input("{}: the unit {} is not that of {}; keep one of them", table.where(0),
                       quote(cell), quote(table.header()[*column.index]));
    }
    column.unit = unit;
    has_units = true;
  }
  if (has_units) table.keep_rows([](std::size_t row) { return row > 0; });
  return {};
}

Result<Spans> read_spans(const Table& table, const TimeColumn& column, Warnings& warnings) {
  return spans_up_to(table, column, limits::planning_window, warnings);
}

Result<Spans> read_moments(const Table& table, const TimeColumn& column, const TimeHints& hints,
                           Warnings& warnings) {
  if (!column.index) return Spans(table.rows());
  const auto is_filled = [&](std::size_t row) {
    return !is_missing(table.cell(row, *column.index));
  };
  Table dates = table.only_column(*column.index);
  dates.keep_rows(is_filled);
  if (dates.rows() == 0 || !to_timestamp(dates.cell(0, 0)) || dates.numbers(0))
    return spans_up_to(table, column, latest_time, warnings);

  const Times times = TRY(read_times(dates, hints, warnings));
  Spans spans(table.rows());
  auto next = times.begin();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!is_filled(row)) continue;
    const std::optional<Instant> time = *next;
    ++next;
    if (time) spans[row] = time->since_epoch;
  }
  return spans;
}

}  // namespace joulepod
