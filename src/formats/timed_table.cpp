#include "formats/timed_table.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "formats/values.hpp"

namespace joulepod {
namespace {

constexpr std::size_t rows_to_search = 200;

bool names_time(std::string_view heading) {
  const std::string name = fold(heading);
  for (const std::string_view part : {"time", "date", "datum", "zeit", "epoch", "start"}) {
    if (contains(name, part)) return true;
  }
  return name.starts_with("from") || name == "ts" || name == "utc";
}

/// Unix seconds or milliseconds, or a spreadsheet's count of days since 1899-12-30.
std::optional<Timestamp> from_number(std::string_view cell) {
  const double number = to_number(replace_all(cell, ",", ".")).value_or(0);
  for (const double per_second : {1.0, 1e3}) {
    if (number >= 3e8 * per_second && number < 7e9 * per_second) {
      const Instant time{std::round(number / per_second) * units::s};
      return Timestamp{time, time, Duration{}};
    }
  }
  if (number < 29221 || number >= 109575) return std::nullopt;  // 1980 to 2199
  const Instant reading{std::round((number - 25569) * 1440) * units::min};
  return Timestamp{reading, reading};
}

/// A bare number counts as a time only under a heading that says so.
std::optional<Timestamp> stamp_in(std::string_view cell, bool named) {
  if (named) {
    if (const auto stamp = from_number(cell)) return stamp;
  }
  if (!named && to_number(cell)) return std::nullopt;
  return to_timestamp(cell);
}

bool is_all_labels(const Table& table, std::size_t row) {
  for (std::size_t column = 0; column < table.width(row); ++column) {
    const std::string_view cell = table.cell(row, column);
    if (to_number(replace_all(cell, ",", ".")) || to_timestamp(cell)) return false;
  }
  return true;
}

bool has_time_under(const Table& table, std::size_t header, std::size_t row) {
  for (std::size_t column = 0; column < table.width(row); ++column) {
    if (stamp_in(table.cell(row, column), names_time(table.cell(header, column)))) return true;
  }
  return false;
}

bool has_time_heading(const Table& table, std::size_t row) {
  for (std::size_t column = 0; column < table.width(row); ++column) {
    if (names_time(table.cell(row, column))) return true;
  }
  return false;
}

bool is_clock(std::string_view cell) {
  return contains(cell, ":") && to_timestamp(fmt::format("2000-01-01 {}", cell));
}

/// Where a row's time stands: in one column, or as a date with the clock in another.
struct TimeColumns {
  std::size_t date = 0;
  std::optional<std::size_t> clock;
  bool named = false;

  [[nodiscard]] std::string text(const Table& table, std::size_t row) const {
    if (!clock) return std::string(table.cell(row, date));
    return fmt::format("{} {}", table.cell(row, date), table.cell(row, *clock));
  }
  [[nodiscard]] std::optional<Timestamp> stamp(const Table& table, std::size_t row) const {
    return stamp_in(text(table, row), named);
  }
};

/// Of several time columns, one in UTC beats one in local time, and a start beats an end.
std::optional<TimeColumns> find_time_columns(const Table& table) {
  std::optional<TimeColumns> best;
  int best_rank = -1;
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    const std::string name = fold(table.header()[column]);
    const auto stamp = stamp_in(table.cell(0, column), names_time(name));
    if (!stamp) continue;
    const bool starts = name != "to" && !contains(name, "end");
    const int rank = (starts ? 4 : 0) + (names_time(name) ? 2 : 0) +
                     (stamp->offset || contains(name, "utc") ? 1 : 0);
    if (rank > best_rank) {
      best = TimeColumns{.date = column, .named = names_time(name)};
      best_rank = rank;
    }
  }
  if (!best || contains(table.cell(0, best->date), ":")) return best;
  for (std::size_t column = 0; column < table.header().size() && !best->clock; ++column) {
    const bool hour = fold(table.header()[column]) == "hour";
    if (hour || is_clock(table.cell(0, column))) best->clock = column;
  }
  return best;
}

/// The zone that a heading such as "Datetime (UTC)" or "time (Europe/Berlin)" names.
std::optional<TimeZone> zone_in(std::string_view heading) {
  const auto open = heading.find_first_of("([");
  if (open != std::string_view::npos) {
    const auto inside = heading.substr(open + 1, heading.find_first_of(")]", open) - open - 1);
    if (const auto zone = TimeZone::parse(inside)) return *zone;
  }
  for (const std::string& word : words_of(heading)) {
    if (word == "utc" || word == "gmt") return TimeZone();
  }
  return std::nullopt;
}

Result<DateOrder> settle_order(const Table& table, const TimeColumns& columns,
                               std::span<const Timestamp> stamps, const TimeHints& hints) {
  std::optional<std::size_t> open_row;
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    if (!stamps[row].month_first) return DateOrder::day_first;
    if (!stamps[row].day_first) return DateOrder::month_first;
    if (!open_row && stamps[row].day_first != stamps[row].month_first) open_row = row;
  }
  if (hints.order || !open_row) return hints.order.value_or(DateOrder::day_first);
  return bad_input(
      "{}: the date {} is ambiguous, as the day or the month may come first; add --date-order dmy "
      "or mdy, or write dates as 2024-07-31",
      table.where(*open_row), quote(columns.text(table, *open_row)));
}

Failure no_times(const Table& table) {
  return bad_input(
      "{}: found no header row above a column of times; the file should open like "
      "\"time,gCO2/kWh\" and \"2024-07-07T02:00Z,231\"",
      table.where(0));
}

void drop_footer(Table& table, const TimeColumns& columns, Warnings& warnings) {
  std::size_t end = table.rows();
  // A footer opens with a word ("Total", "Source:"); a broken time opens with a digit.
  while (end > 1 && !columns.stamp(table, end - 1)) {
    const std::string_view cell = table.cell(end - 1, columns.date);
    if (!cell.empty() && is_digit(cell[0])) break;
    --end;
  }
  if (end == table.rows()) return;
  warnings.push_back(
      fmt::format("{}: the rows from here on have no time and are left out", table.where(end)));
  table.keep_rows([&](std::size_t row) { return row < end; });
}

}  // namespace

Result<void> use_timed_header(Table& table, Warnings& warnings) {
  const std::size_t searched = std::min(table.rows(), rows_to_search);
  const auto heads = [&](std::size_t row) {
    return table.width(row) > 1 && is_all_labels(table, row) &&
           !table.cell(row, 0).starts_with('#');
  };
  for (std::size_t row = 0; row + 1 < searched; ++row) {
    if (!heads(row)) continue;
    std::size_t next = row + 1;
    const bool units_follow = next + 1 < searched && heads(next) && has_time_heading(table, row) &&
                              table.width(next) <= table.width(row) &&
                              !has_time_heading(table, next);
    if (units_follow) ++next;
    while (next + 1 < searched && table.cell(next, 0).starts_with('#')) ++next;
    if (table.width(next) > 2 * table.width(row) || !has_time_under(table, row, next)) continue;
    TRY(table.use_header(row));
    if (units_follow) table.merge_first_row_into_header();
    if (const auto columns = find_time_columns(table)) drop_footer(table, *columns, warnings);
    return {};
  }
  if (table.rows() == 1) return bad_input("{}: there are no rows below this one", table.where(0));
  return no_times(table);
}

bool is_time_column(const Table& table, std::size_t column) {
  const std::string& heading = table.header()[column];
  return stamp_in(table.cell(0, column), names_time(heading)) || is_clock(table.cell(0, column)) ||
         fold(heading) == "hour";
}

Result<Times> read_times(const Table& table, const TimeHints& hints, Warnings& warnings) {
  if (table.rows() == 0) return bad_input("{}: it holds no values", table.file());
  const auto columns = find_time_columns(table);
  if (!columns) return no_times(table);
  std::vector<Timestamp> stamps;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto stamp = columns->stamp(table, row);
    if (!stamp) {
      return bad_input("{}: {} is not a time; write a real date such as 2024-07-07T02:00Z",
                       table.where(row), quote(columns->text(table, row)));
    }
    stamps.push_back(*stamp);
  }
  const DateOrder order = TRY(settle_order(table, *columns, stamps, hints));
  std::optional<TimeZone> zone = zone_in(table.header()[columns->date]);
  if (!zone && columns->clock) zone = zone_in(table.header()[*columns->clock]);
  if (!zone) zone = hints.zone;

  const bool newest_first = stamps.front().reading(order) > stamps.back().reading(order);
  std::set<Instant> repeated_hour;
  Times times(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto reading = stamps[row].reading(order);
    if (!reading) {
      return bad_input(
          "{}: {} has its day and month the other way round from other rows; write "
          "dates as 2024-07-31",
          table.where(row), quote(columns->text(table, row)));
    }
    if (!stamps[row].offset && !zone) {
      warnings.push_back(
          fmt::format("{}: the times name no zone and are read as UTC; if they are "
                      "local, add --timezone, such as --timezone Europe/Berlin",
                      table.where(row)));
      zone = TimeZone();
    }
    const TimeZone here = stamps[row].offset ? TimeZone(*stamps[row].offset) : *zone;
    if (const auto instants = here.when_clocks_show(*reading)) {
      const bool again =
          instants->first != instants->last && !repeated_hour.insert(*reading).second;
      times[row] = again == newest_first ? instants->first : instants->last;
    } else {
      warnings.push_back(fmt::format("{}: daylight saving skips {}; the row is left out",
                                     table.where(row), quote(columns->text(table, row))));
    }
  }
  return times;
}

}  // namespace joulepod
