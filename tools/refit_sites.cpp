// Writes the built-in sites: means by month and hour of published grid, weather and price series.

#include <cmath>
#include <numbers>
#include <numeric>

#include "inputs/site/grid_file.hpp"
#include "inputs/site/weather_file.hpp"
#include "refit.hpp"

namespace joulepod {
namespace {

struct Zone {
  std::string_view name;
  std::string_view title;
  std::string_view code;
  std::string_view town;
  std::string_view price_file;
  std::string_view price_source;
  std::string_view price_zone = "UTC";
};

constexpr std::array<Zone, 4> zones{{
    {"great-britain", "Great Britain", "GB", "London"},
    {"germany", "Germany", "DE", "Frankfurt", "price_DE-LU_2023.csv", "DE-LU", "Europe/Berlin"},
    {"california", "California", "US-CAL-CISO", "Santa Clara"},
    {"texas", "Texas", "US-TEX-ERCO", "Dallas", "price_US-TEX-ERCO_2023.csv", "ERCOT"},
}};

std::string rows_of(std::string_view key, const std::vector<double>& values, int decimals) {
  std::string text = fmt::format("{} = [\n", key);
  for (std::size_t i = 0; i < values.size(); ++i) {
    text += fmt::format("{}{:.{}f}{}", i % 24 == 0 ? "  [" : "", values[i], decimals,
                        i % 24 == 23 ? "],\n" : ", ");
  }
  return text + "]\n";
}

std::string opening(std::string_view title, Length altitude) {
  return fmt::format(
      "{}# Rows are months, and columns are hours in UTC.\ntitle = \"{}\"\naltitude = \"{}m\"\n",
      generated_notice, title, altitude / units::m);
}

Result<std::string> zone_toml(const std::string& data, const Zone& zone) {
  Warnings ignored;
  std::vector<Recording> temperatures;
  std::vector<Recording> humidities;
  Length altitude;
  for (const int year : {2023, 2024}) {
    const Weather weather = TRY(read_weather_file(
        fmt::format("{}/weather/openmeteo_{}_{}.json", data, zone.code, year), {}, ignored));
    temperatures.push_back(weather.temperature_c.recording.value());
    humidities.push_back(weather.humidity_percent.recording.value());
    altitude = weather.elevation.value();
  }
  // Grids get cleaner from year to year, so only the latest stands for today.
  std::string text = opening(zone.title, altitude) +
                     fmt::format(
                         "\n[grid]\nsource = \"typical profile: means of Electricity Maps' "
                         "{} data for 2024 (ODbL 1.0)\"\n",
                         zone.code);
  for (const Basis basis : {Basis::direct, Basis::lifecycle}) {
    const Grid grid =
        TRY(read_grid_file(fmt::format("{}/grid/emaps_{}_2024_hourly.csv", data, zone.code),
                           {.basis = basis}, ignored));
    text += rows_of(name_of(basis), grid.g_per_kwh.typical.values(), 0);
  }
  text += fmt::format(
              "\n[weather]\nsource = \"typical profile: means of Open-Meteo's data for {}, "
              "2023 and 2024 (CC BY 4.0)\"\n",
              zone.town) +
          rows_of("temperature_c", Pattern::means_of(temperatures).values(), 1) +
          rows_of("humidity_percent", Pattern::means_of(humidities).values(), 0);
  if (zone.price_file.empty()) return text;
  const Tariff tariff =
      TRY(read_price_file(fmt::format("{}/grid/{}", data, zone.price_file),
                          {.zone = TRY(TimeZone::parse(zone.price_zone))}, ignored));
  return text +
         fmt::format(
             "\n[price]\nsource = \"typical profile: means of {} wholesale prices for 2023\"\n"
             "currency = \"{}\"\n",
             zone.price_source, tariff.currency) +
         rows_of("per_mwh", tariff.per_mwh.typical.values(), 0);
}

/// No hourly series of Qinghai is public. The seasons and the grid's swings are the formulas of
/// Xian Cai, "PUE is blind to the schedule" (2026); a day's weather has the shape of Batang's.
Result<std::string> plateau_toml(const std::string& data) {
  Warnings ignored;
  const Weather batang = TRY(read_weather_file(data + "/weather/batang_2589m.epw", {}, ignored));
  const Period year{from_civil({.year = 2023}).value(), from_civil({.year = 2024}).value()};
  std::vector<double> temperature = Pattern::means_of({{batang.temperature_c.over(year)}}).values();
  constexpr double official_g_per_kwh = 179.6;
  constexpr double turn = 2 * std::numbers::pi;
  std::vector<double> intensity;
  for (int month = 0; month < 12; ++month) {
    const double hour_of_year = (month + 0.5) * 730;
    const auto day = std::span(temperature).subspan(month * std::size_t{24}, 24);
    const double shift = 7.5 + 12.5 * std::sin(turn * (hour_of_year - 2190) / 8760) -
                         std::reduce(day.begin(), day.end()) / 24;
    for (int hour = 0; hour < 24; ++hour) {
      day[hour] += shift;
      intensity.push_back(official_g_per_kwh + 70 * std::cos(turn * (hour + 8 - 20) / 24) +
                          20 * std::cos(turn * (hour_of_year - 720) / 8760));
    }
  }
  return opening("Qinghai plateau (modelled)", 2266 * units::m) +
         "liquid_fraction = \"80%\"\n\n[grid]\nsource = \"modelled: the daily and yearly swings of "
         "Cai "
         "(2026) about Qinghai's official 2023 factor\"\n" +
         rows_of("direct", intensity, 1) +
         "\n[weather]\nsource = \"modelled: the seasons of Cai (2026), with the daily cycle and "
         "humidity "
         "of Batang, Sichuan (climate.onebuilding.org)\"\n" +
         rows_of("temperature_c", temperature, 1) +
         rows_of("humidity_percent",
                 Pattern::means_of({{batang.humidity_percent.over(year)}}).values(), 0);
}

}  // namespace

Result<void> refit_typical_profiles(const Folders& folders) {
  const auto write = [&](std::string_view name, const std::string& text) {
    return write_text_file(fmt::format("{}/catalog/sites/{}.toml", folders.project, name), text);
  };
  for (const Zone& zone : zones) TRY(write(zone.name, TRY(zone_toml(folders.data, zone))));
  return write("qinghai-plateau", TRY(plateau_toml(folders.data)));
}

}  // namespace joulepod
