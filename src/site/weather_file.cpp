#include "site/weather_file.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "formats/values.hpp"
#include "site/provider_json.hpp"

namespace joulepod {
namespace {

constexpr double assumed_humidity_percent = 50;
constexpr std::size_t preamble_rows = 20;

using Words = std::initializer_list<std::string_view>;

std::optional<std::size_t> column_about(const Table& table, Words wanted, Words unwanted = {}) {
  for (const std::string_view word : wanted) {
    for (std::size_t column = 0; column < table.header().size(); ++column) {
      const std::string name = fold(table.header()[column]);
      const auto words = words_of(table.header()[column]);
      // A short name has to be a whole word.
      const auto has = [&](std::string_view part) {
        return part.size() > 2 ? contains(name, part) : !words.empty() && words[0] == part;
      };
      if (has(word) && std::ranges::none_of(unwanted, has) && !is_time_column(table, column)) {
        return column;
      }
    }
  }
  return std::nullopt;
}

Result<Numbers> celsius_in(const Table& table, std::size_t column, Warnings& warnings) {
  const std::string& heading = table.header()[column];
  const auto words = words_of(heading);
  const auto says = [&](Words units) {
    return std::ranges::find_first_of(words, units) != words.end();
  };
  const bool fahrenheit = says({"f", "degf", "fahrenheit", "tempf"}) || contains(heading, "\u2109");
  const bool kelvin = says({"k", "kelvin"});
  if (!fahrenheit && !kelvin && !says({"c", "degc", "celsius", "tempc"}) &&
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
  if (const auto column = column_about(table, {"humid", "rh"}, {"specific", "absolute"})) {
    return std::optional(TRY(percent_in(table, *column)));
  }
  const auto column = column_about(table, {"dew"});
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

std::optional<Length> elevation_under(const Table& table, std::size_t row) {
  for (std::size_t column = 0; column < table.width(row); ++column) {
    if (fold(table.cell(row, column)) != "elevation") continue;
    const auto metres = to_number(replace_all(table.cell(row + 1, column), ",", "."));
    if (metres) return *metres * units::m;
  }
  return std::nullopt;
}

/// Open-Meteo's CSV opens with a small table of its own about the place.
Result<WeatherTable> with_preamble(Table table, Warnings& warnings) {
  WeatherTable weather{std::move(table)};
  const Table& all = weather.table;
  for (std::size_t row = 0; row + 1 < std::min(all.rows(), preamble_rows); ++row) {
    for (std::size_t column = 0; column < all.width(row); ++column) {
      if (fold(all.cell(row, column)) != "utcoffsetseconds") continue;
      // It is whole, so any mark in it groups thousands.
      std::string digits = replace_all(all.cell(row + 1, column), "\u2212", "-");
      if (digits.ends_with(".0") || digits.ends_with(",0")) digits.resize(digits.size() - 2);
      std::erase_if(digits, [](char c) { return !is_digit(c) && c != '-'; });
      const auto seconds = to_number(digits);
      if (!seconds) {
        return bad_input("{}: utc_offset_seconds is {}; write 0 for UTC", all.where(row + 1),
                         quote(all.cell(row + 1, column)));
      }
      weather.zone = TRY(located(all.where(row + 1), TimeZone::at_offset(*seconds * units::s)));
      weather.elevation = elevation_under(all, row);
    }
  }
  TRY(use_timed_header(weather.table, warnings));
  return weather;
}

Result<Weather> weather_in(const WeatherTable& source, TimeHints hints, Warnings& warnings) {
  const Table& table = source.table;
  if (source.zone) hints.zone = source.zone;
  const Times times = TRY(read_times(table, hints, warnings));
  const auto column = column_about(table, {"temperature2m", "drybulb", "temp", "t2m", "t"},
                                   {"wet", "dew", "apparent", "soil"});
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
  for (std::size_t row = 0; row + 1 < std::min(table.rows(), preamble_rows); ++row) {
    if (fold(table.cell(row, 0)) == "location" &&
        fold(table.cell(row + 1, 0)) == "designconditions") {
      return read_epw(std::move(table));
    }
  }
  return weather_in(TRY(with_preamble(std::move(table), warnings)), hints, warnings);
}

}  // namespace joulepod
