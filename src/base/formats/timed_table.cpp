#include "base/formats/timed_table.hpp"

#include <algorithm>
#include <map>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

Result<DateOrder> settle_order(const Table& table, const TimeColumns& columns,
                               std::span<const Timestamp> stamps, const TimeHints& hints) {
  std::optional<std::size_t> ambiguous_row;
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    if (!stamps[row].month_first) return DateOrder::day_first;
    if (!stamps[row].day_first) return DateOrder::month_first;
    if (!ambiguous_row && stamps[row].day_first != stamps[row].month_first) ambiguous_row = row;
  }
  if (hints.order || !ambiguous_row) return hints.order.value_or(DateOrder::day_first);
  return bad_input(
      "{}: the date {} is ambiguous, as the day or the month may come first; add --date-order dmy "
      "or mdy, or write dates as 2024-07-31",
      table.where(*ambiguous_row), quote(columns.text(*ambiguous_row)));
}

/// 24-07-13 and 24-07-14, read with the year last, are a year apart to the day.
bool only_the_year_differs(Instant a, Instant b) {
  const CivilTime first = to_civil(a);
  const CivilTime second = to_civil(b);
  return first.year != second.year && first.month == second.month && first.day == second.day;
}

/// What the clocks showed at the start of each row, as if it were UTC.
Result<std::vector<Instant>> readings_of(const Table& table, const TimeColumns& columns,
                                         std::span<const Timestamp> stamps, DateOrder order) {
  std::vector<Instant> readings;
  readings.reserve(stamps.size());
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    const auto reading = stamps[row].reading(order);
    if (!reading) {
      return bad_input(
          "{}: {} has its day and month the other way round from other rows; write dates as "
          "2024-07-31",
          table.where(row), quote(columns.text(row)));
    }
    if (row > 0 && stamps[row].short_year && only_the_year_differs(readings.back(), *reading)) {
      return bad_input(
          "{}: the date {} is ambiguous, as the year may come first or last; write dates as "
          "2024-07-31",
          table.where(row), quote(columns.text(row)));
    }
    readings.push_back(*reading);
  }
  return readings;
}

std::ptrdiff_t rows_of_first_time(std::span<const Instant> readings) {
  return std::ranges::find_if(readings, [&](Instant t) { return t != readings[0]; }) -
         readings.begin();
}

/// Separates the two passes through the hour that repeats when daylight saving ends.
class RepeatedHour {
 public:
  explicit RepeatedHour(std::span<const Instant> readings)
      : newest_first_(readings.front() > readings.back()),
        rows_of_a_time_(rows_of_first_time(readings)) {
    // A file may begin with the very time that repeats.
    if (rows_of_a_time_ < std::ssize(readings))
      rows_of_a_time_ =
          std::min(rows_of_a_time_, rows_of_first_time(readings.subspan(rows_of_a_time_)));
  }

  /// Takes the rows in the order of the file.
  Instant settle(Instant reading, const TimeZone::Instants& instants) {
    if (instants.first == instants.last) {
      rows_at_.clear();
      turned_back_ = false;
      return instants.first;
    }
    const Duration step = newest_first_ ? last_ - reading : reading - last_;
    turned_back_ = turned_back_ || (!rows_at_.empty() && step <= -30 * units::min);
    last_ = reading;
    // In an hourly series, or a sorted one, the clocks never go back and the times just repeat.
    ++rows_at_[reading];
    const bool repeats =
        rows_at_[reading] > rows_of_a_time_ && reading == floor_to(reading, 5 * units::min);
    return (turned_back_ || repeats) == newest_first_ ? instants.first : instants.last;
  }

 private:
  bool newest_first_;
  /// How many rows share each time: in a log, one for each GPU.
  std::ptrdiff_t rows_of_a_time_;
  std::map<Instant, std::ptrdiff_t> rows_at_;
  Instant last_;
  bool turned_back_ = false;
};

/// With no `set_back`, the ends of intervals are set back by the usual step.
Result<Times> times_of_rows(const Table& table, const TimeHints& hints,
                            std::optional<Duration> set_back, Warnings& warnings) {
  if (table.rows() == 0) return bad_input("{}: it holds no values", table.file());
  const auto columns = TimeColumns::find(table);
  if (!columns)
    return not_a_time(table, 0, table.cell(0, table.column({"timestamp", "time"}).value_or(0)));
  std::vector<Timestamp> stamps;
  stamps.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto stamp = columns->stamp(row);
    if (!stamp) return not_a_time(table, row, columns->text(row));
    stamps.push_back(*stamp);
  }
  const DateOrder order = TRY(settle_order(table, *columns, stamps, hints));
  std::vector<Instant> readings = TRY(readings_of(table, *columns, stamps, order));
  if (!set_back && columns->are_interval_ends()) {
    warnings.push_back(table.where_header() + ": each time is read as the end of its interval");
    set_back = usual_step(readings);
  }
  for (Instant& reading : readings) reading = reading - set_back.value_or(Duration{});
  std::optional<TimeZone> zone = columns->zone();
  if (!zone) zone = hints.zone;

  RepeatedHour repeated_hour(readings);
  Times times(table.rows());
  std::vector<std::size_t> skipped;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!stamps[row].offset && !zone) {
      warnings.push_back(
          fmt::format("{}: the times name no zone and are read as UTC; if they are "
                      "local, add --timezone, such as --timezone Europe/Berlin",
                      table.where(row)));
      zone = TimeZone();
    }
    const TimeZone here = stamps[row].offset ? TimeZone(*stamps[row].offset) : *zone;
    if (const auto instants = here.when_clocks_show(readings[row])) {
      times[row] = repeated_hour.settle(readings[row], *instants);
    } else {
      skipped.push_back(row);
    }
  }
  if (!skipped.empty()) {
    warnings.push_back(
        fmt::format("{}: daylight saving skips {}; such rows are left out ({} in all)",
                    table.where(skipped[0]), quote(columns->text(skipped[0])), skipped.size()));
  }
  return times;
}

}  // namespace

Failure not_a_time(const Table& table, std::size_t row, std::string_view text) {
  return bad_input("{}: {} is not a time; write a real date such as 2024-07-07T02:00Z",
                   table.where(row), quote(text));
}

Duration usual_step(std::vector<Instant> times) {
  std::ranges::sort(times);
  std::vector<Duration> steps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (times[i] != times[i - 1]) steps.push_back(times[i] - times[i - 1]);
  }
  if (steps.empty()) return units::h;
  std::sort(steps.begin(), steps.end());
  return steps[(steps.size() - 1) / 2];
}

Result<Times> read_times(const Table& table, const TimeHints& hints, Warnings& warnings) {
  return times_of_rows(table, hints, std::nullopt, warnings);
}

Result<Times> read_times_as_written(const Table& table, const TimeHints& hints, Warnings& warnings,
                                    Duration set_back) {
  return times_of_rows(table, hints, set_back, warnings);
}

}  // namespace joulepod
