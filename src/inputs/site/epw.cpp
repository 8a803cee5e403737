// EnergyPlus weather: eight header lines, the first of which ends with the UTC offset and the
// elevation; then one row an hour in local standard time, each stamped with the hour's end.

#include <algorithm>
#include <cmath>

#include "inputs/site/weather_file.hpp"

namespace joulepod {
namespace {

enum Column : std::size_t { month = 1, day = 2, hour = 3, dry_bulb = 6, humidity = 8 };
enum LocationColumn : std::size_t { utc_offset = 8, elevation = 9 };

/// Each row's hour of a year with no 29 February; empty for that day.
Result<std::vector<std::optional<std::size_t>>> hours_of_year(const Table& table) {
  const Numbers months = TRY(table.numbers(month));
  const Numbers days = TRY(table.numbers(day));
  const Numbers hours = TRY(table.numbers(hour));
  const Instant new_year = *from_civil({.year = 2001});
  std::vector<std::optional<std::size_t>> places;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto whole = [&](const Numbers& column) {
      return static_cast<int>(std::clamp(column[row].value_or(0), 0.0, 99.0));
    };
    const auto midnight = from_civil({.year = 2001, .month = whole(months), .day = whole(days)});
    if (whole(months) == 2 && whole(days) == 29) {
      places.emplace_back();
    } else if (midnight && whole(hours) >= 1 && whole(hours) <= 24) {
      places.emplace_back(std::lround((*midnight - new_year) / units::h) + whole(hours) - 1);
    } else {
      return bad_input("{}: no month, day and hour from 1 to 24 here; correct the row",
                       table.where(row));
    }
  }
  return places;
}

/// Missing values are written as 99.9 and 999, outside the range; the hour before fills them.
Result<std::vector<double>> year_of(const Table& table, Column column, double least, double most,
                                    Warnings& warnings) {
  const Numbers values = TRY(table.numbers(column));
  const auto places = TRY(hours_of_year(table));
  Numbers year(Pattern::year_hours);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (places[row] && values[row] >= least && values[row] <= most)
      year[*places[row]] = values[row];
  }
  const auto known = static_cast<std::size_t>(
      std::ranges::count_if(year, [](const auto& value) { return value.has_value(); }));
  if (known < year.size() * 9 / 10) {
    return bad_input(
        "{}: column {} has values for {} of a year's {} hours; use a whole EPW file, "
        "or a CSV of time and temperature",
        table.file(), column + 1, known, year.size());
  }
  if (known < year.size()) {
    warnings.push_back(fmt::format("{}: column {} lacks {} of a year's hours; the last value holds",
                                   table.file(), column + 1, year.size() - known));
  }
  std::vector<double> filled;
  filled.reserve(year.size());
  // The year wraps round, so its last value fills a gap at its start.
  double last =
      **std::find_if(year.rbegin(), year.rend(), [](const auto& v) { return v.has_value(); });
  for (const auto& value : year) {
    last = value.value_or(last);
    filled.push_back(last);
  }
  return filled;
}

}  // namespace

Result<Weather> read_epw(Table table, Warnings& warnings) {
  Table location = table;
  location.keep_rows([&](std::size_t row) { return fold(table.cell(row, 0)) == "location"; });
  const auto offset = TRY(location.numbers(utc_offset)).front();
  const auto metres = TRY(location.numbers(elevation)).front();
  if (!offset || std::abs(*offset) > 14) {
    return bad_input("{}: the ninth field of LOCATION must be the UTC offset in hours",
                     location.where(0));
  }
  table.keep_rows([&](std::size_t row) {
    return !table.cell(row, 0).empty() && is_digit(table.cell(row, 0)[0]);
  });
  const auto signal = [&](std::vector<double> values) {
    return Signal{.typical = Pattern(std::move(values), *offset * units::h),
                  .source = file_name(table.file()) + ", a typical year"};
  };
  std::vector<double> temperatures =
      TRY(year_of(table, dry_bulb, lowest_air_c, highest_air_c, warnings));
  std::vector<double> humidities = TRY(year_of(table, humidity, 0, 110, warnings));
  return Weather{signal(std::move(temperatures)), signal(std::move(humidities)),
                 metres ? std::optional(*metres * units::m) : std::nullopt};
}

}  // namespace joulepod
