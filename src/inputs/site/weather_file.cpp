#include "inputs/site/weather_file.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "inputs/site/provider_json.hpp"

namespace joulepod {
namespace {

constexpr double assumed_humidity_percent = 50;

using Words = std::initializer_list<std::string_view>;

/// A name of one or two letters has to be a whole word.
bool mentions(std::string_view heading, Words names) {
  return std::ranges::any_of(names, [&](std::string_view name) {
    return name.size() > 2 ? contains(fold(heading), name)
                           : std::ranges::count(heading_words(heading), name) > 0;
  });
}

bool is_all_blank(const Table& table, std::size_t column) {
  std::size_t row = 0;
  while (row < table.rows() && is_missing(table.cell(row, column))) ++row;
  return row == table.rows();
}

/// The column with the first of the `wanted` names that any has. A day's extremes come last.
std::optional<std::size_t> column_about(const Table& table, Words wanted, Words unwanted,
                                        Warnings& warnings) {
  const std::vector<std::string>& header = table.header();
  for (const std::string_view name : wanted) {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < header.size(); ++i) {
      if (mentions(header[i], {name}) && !mentions(header[i], unwanted) &&
          !mentions(header[i], {"indoor", "inside", "flag"}) && !is_time_column(table, i) &&
          !is_all_blank(table, i)) {
        columns.push_back(i);
      }
    }
    const auto is_extreme = [&](std::size_t i) {
      return mentions(header[i], {"max", "min"}) && !mentions(header[i], {"avg", "mean"});
    };
    if (!std::ranges::all_of(columns, is_extreme)) std::erase_if(columns, is_extreme);
    if (columns.size() > 1) {
      warnings.push_back(
          fmt::format("{}: {} is read and {} is not; remove the column that is wrong",
                      table.where_header(), quote(header[columns[0]]), quote(header[columns[1]])));
    }
    if (!columns.empty()) return columns[0];
  }
  return std::nullopt;
}

Result<Numbers> celsius_in(const Table& table, std::size_t column, Warnings& warnings) {
  const std::string& heading = table.header()[column];
  const auto words = heading_words(heading);
  const auto says = [&](Words units) {
    return std::ranges::find_first_of(words, units) != words.end();
  };
  const bool fahrenheit =
      says({"f", "degf", "fahrenheit", "tempf", "tmpf"}) || contains(heading, "\u2109");
  const bool kelvin = says({"k", "kelvin"});
  if (!fahrenheit && !kelvin && !says({"c", "degc", "celsius", "tempc", "tmpc"}) &&
      !contains(heading, "\u2103")) {
    warnings.push_back(fmt::format("{}: {} names no unit and is read as °C; add (°C) or (°F) to it",
                                   table.where_header(), quote(heading)));
  }
  Numbers values = TRY(table.numbers(column));
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values[row]) continue;
    if (fahrenheit) *values[row] = (*values[row] - 32) / 1.8;
    if (kelvin) *values[row] -= 273.15;
    if (values[row] < lowest_air_c || values[row] > highest_air_c) {
      return bad_input(
          "{}: {:g} °C is no outdoor temperature; put the unit in the header, as in "
          "\"temperature (°F)\", and leave a missing value blank",
          table.where(row), *values[row]);
    }
  }
  return values;
}

Result<Numbers> percent_in(const Table& table, std::size_t column) {
  Numbers values = TRY(table.numbers(column));
  // No place stays under 1% humidity, so such values are fractions.
  const bool fractions =
      std::ranges::all_of(values, [](const auto& v) { return v.value_or(0) <= 1; });
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values[row]) continue;
    if (values[row] < 0 || values[row] > 110) {
      return bad_input("{}: a relative humidity of {:g} is impossible; give it in %",
                       table.where(row), *values[row]);
    }
    values[row] = std::min(100.0, *values[row] * (fractions ? 100 : 1));
  }
  return values;
}

Result<std::optional<Numbers>> humidity_in(const Table& table, const Numbers& temperatures,
                                           Warnings& warnings) {
  if (const auto column =
          column_about(table, {"humid", "rh", "rh2m", "rhum", "relh", "feucht"},
                       {"specific", "absolut", "humidityratio", "humidex"}, warnings)) {
    return std::optional(TRY(percent_in(table, *column)));
  }
  const auto column = column_about(table, {"dew"}, {}, warnings);
  if (!column) return std::optional<Numbers>();
  Numbers values = TRY(celsius_in(table, *column, warnings));
  for (std::size_t row = 0; row < values.size(); ++row) {
    values[row] =
        values[row] && temperatures[row]
            ? std::optional(100 * humidity_from_dew_point(*temperatures[row], *values[row]))
            : std::nullopt;
  }
  return std::optional(values);
}

/// Open-Meteo writes its current, hourly and daily values as tables below one another. The longest
/// is kept.
void keep_longest_series(Table& table, Warnings& warnings) {
  std::vector<std::size_t> starts;
  const auto same_header = [&](std::size_t row) {
    return !starts.empty() && table.width(row) == table.width(starts.back()) &&
           table.cell(row, 1) == table.cell(starts.back(), 1);
  };
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.cell(row, 0) == "time" && !same_header(row)) starts.push_back(row);
  }
  if (starts.size() < 2) return;
  starts.push_back(table.rows());
  std::size_t longest = 0;
  for (std::size_t i = 1; i + 1 < starts.size(); ++i) {
    if (starts[i + 1] - starts[i] > starts[longest + 1] - starts[longest]) longest = i;
  }
  warnings.push_back(table.where(starts[longest]) +
                     ": of the file's tables, only this one is read");
  table.keep_rows(
      [&](std::size_t row) { return row >= starts[longest] && row < starts[longest + 1]; });
}

/// Open-Meteo's CSV opens with a small table of its own about the place, headed by `header_row`.
Result<void> read_place(WeatherTable& weather, std::size_t header_row) {
  Table place = weather.table;
  place.keep_rows([&](std::size_t row) { return row == header_row || row == header_row + 1; });
  TRY(place.use_header(0));
  const auto number = [&](std::string_view name) -> Result<std::optional<double>> {
    const auto column = place.column({name});
    return column ? TRY(place.numbers(*column)).front() : std::nullopt;
  };
  const auto seconds = TRY(number("utc_offset_seconds"));
  if (!seconds)
    return bad_input("{}: utc_offset_seconds is blank; write 0 for UTC", place.where(0));
  weather.zone = TRY(located(place.where(0), TimeZone::at_offset(*seconds * units::s)));
  if (const auto metres = TRY(number("elevation"))) weather.elevation = *metres * units::m;
  return {};
}

std::optional<std::size_t> place_header_in(const Table& table) {
  for (std::size_t row = 0; row + 1 < std::min(table.rows(), limits::title_rows); ++row) {
    for (std::size_t column = 0; column < table.width(row); ++column) {
      if (fold(table.cell(row, column)) == "utcoffsetseconds") return row;
    }
  }
  return std::nullopt;
}

Result<WeatherTable> weather_table_from_csv(Table table, Warnings& warnings) {
  WeatherTable weather{std::move(table)};
  if (const auto row = place_header_in(weather.table)) {
    TRY(read_place(weather, *row));
    keep_longest_series(weather.table, warnings);
  }
  TRY(use_timed_header(weather.table, warnings));
  return weather;
}

Result<Weather> weather_in(const WeatherTable& source, TimeHints hints, Warnings& warnings) {
  const Table& table = source.table;
  if (source.zone) hints.zone = source.zone;
  const Times times = TRY(read_times(table, hints, warnings));
  const auto column = column_about(
      table, {"temperature2m", "drybulb", "outdoortemp", "outsidetemp", "temp", "t2m", "tmp", "t"},
      {"wet", "dew", "apparent", "feel", "soil", "watertemp", "supply", "return"}, warnings);
  if (!column) {
    return bad_input("{}: no column holds the air temperature; head one \"temperature (°C)\"",
                     table.where_header());
  }
  const Numbers temperatures = TRY(celsius_in(table, *column, warnings));
  const std::string name = file_name(table.file());
  Weather weather{Signal::recorded(TRY(to_recording(table, times, temperatures, warnings)), name),
                  {.typical = Pattern({assumed_humidity_percent}), .source = "assumed"},
                  source.elevation};
  if (const auto humidity = TRY(humidity_in(table, temperatures, warnings))) {
    Warnings same_gaps;
    weather.humidity_percent =
        Signal::recorded(TRY(to_recording(table, times, *humidity, same_gaps)), name);
  } else {
    warnings.push_back(fmt::format("{}: it has no humidity or dew point, so {}% is assumed",
                                   table.file(), assumed_humidity_percent));
  }
  return weather;
}

}  // namespace

Result<Weather> read_weather_file(const std::string& path, const TimeHints& hints,
                                  Warnings& warnings) {
  return read_weather(TRY(read_text_file(path, limits::data_file_bytes)), hints, warnings);
}

Result<Weather> read_weather(const TextFile& file, const TimeHints& hints, Warnings& warnings) {
  if (looks_like_json(file)) return weather_in(TRY(weather_table_from_json(file)), hints, warnings);
  Table table = TRY(Table::parse(file));
  for (std::size_t row = 0; row + 1 < std::min(table.rows(), limits::title_rows); ++row) {
    if (fold(table.cell(row, 0)) == "location" &&
        fold(table.cell(row + 1, 0)) == "designconditions") {
      return read_epw(std::move(table), warnings);
    }
  }
  return weather_in(TRY(weather_table_from_csv(std::move(table), warnings)), hints, warnings);
}

}  // namespace joulepod
