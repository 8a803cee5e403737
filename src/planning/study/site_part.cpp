#include "planning/study/site_part.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "base/core/limits.hpp"
#include "inputs/site/site_settings.hpp"
#include "inputs/site/weather_file.hpp"

namespace joulepod::study {
namespace {

/// With h the whole hours since New Year in UTC:
///
///   mean + daily swing · cos(2π (h − daily peak) / 24)
///        + yearly swing · cos(2π (h − yearly peak) / 8760)
struct Wave {
  double mean = 0;
  double daily_swing = 0;
  double daily_peak = 0;
  double yearly_swing = 0;
  double yearly_peak = 0;

  [[nodiscard]] Pattern pattern(double least, double most) const {
    constexpr std::size_t day_hours = 24;
    const auto phase = [](double hours, std::size_t period) {
      return std::polar(1.0, 2 * std::numbers::pi * hours / static_cast<double>(period));
    };
    std::array<double, day_hours> day{};
    for (std::size_t hour = 0; hour < day_hours; ++hour)
      day.at(hour) =
          mean + daily_swing * phase(static_cast<double>(hour) - daily_peak, day_hours).real();
    // Turning the phase hour by hour is far quicker than a cosine for each, and drifts by 1e-12.
    std::vector<double> year(Pattern::year_hours);
    const std::complex<double> turn = phase(1, year.size());
    std::complex<double> season = phase(-yearly_peak, year.size());
    for (std::size_t hour = 0; hour < year.size(); ++hour) {
      year[hour] = std::clamp(day.at(hour % day_hours) + yearly_swing * season.real(), least, most);
      season *= turn;
    }
    return Pattern(std::move(year));
  }
};

/// `unit` ends the names of the keys that hold values.
Wave read_wave(const TomlTable& table, const Parser<double>& parse, const std::string& unit) {
  Wave wave{.mean = table.need("mean" + unit, parse)};
  table.update("daily_swing" + unit, parse, wave.daily_swing);
  table.update("yearly_swing" + unit, parse, wave.yearly_swing);
  table.update("daily_peak_hour", number_in(0, 24), wave.daily_peak);
  table.update("yearly_peak_hour", number_in(0, Pattern::year_hours), wave.yearly_peak);
  if (wave.daily_swing != 0) table.require("daily_peak_hour");
  if (wave.yearly_swing != 0) table.require("yearly_peak_hour");
  return wave;
}

std::vector<std::string> series_in(const TomlTable& table) {
  std::vector<std::string> keys = table.keys();
  if (keys.size() <= limits::cosine_series) return keys;
  table.fail(keys[limits::cosine_series],
             fmt::format("more than the limit of {} series; sweep the keys of one instead",
                         limits::cosine_series));
  for (const std::string& key : keys) static_cast<void>(table.has(key));  // marks the key as known
  return {};
}

bool names(const OptionalSetting& setting, const std::string& name) {
  return setting && lower(setting->text) == lower(name);
}

/// Reads every grid, and makes the one that `chosen` names, if it is here.
std::optional<Grid> read_cosine_grids(const TomlTable& grids, const OptionalSetting& chosen) {
  const Parser<double> g_per_kwh = [](std::string_view text) -> Result<double> {
    return TRY(parse_intensity(text)) / units::g_per_kWh;
  };
  std::optional<Grid> grid;
  for (const std::string& name : series_in(grids)) {
    const Wave wave = read_wave(grids.table(name), g_per_kwh, "");
    if (!names(chosen, name)) continue;
    grid = {{.typical = wave.pattern(0, HUGE_VAL),
             .source = fmt::format("{}, the study's own cosine about {:g} g/kWh", printable(name),
                                   wave.mean)}};
  }
  return grid;
}

std::optional<Weather> read_cosine_weather(const TomlTable& kinds, const OptionalSetting& chosen) {
  std::optional<Weather> weather;
  for (const std::string& name : series_in(kinds)) {
    const TomlTable table = kinds.table(name);
    const Wave wave = read_wave(table, number_in(lowest_air_c, highest_air_c), "_c");
    const double humidity = table.get("humidity", share_in(0, 1)).value_or(assumed_humidity);
    const auto elevation = table.get("elevation", parse_altitude);
    if (!names(chosen, name)) continue;
    const std::string source =
        fmt::format("{}, the study's own cosine about {:g} \u00b0C", printable(name), wave.mean);
    weather = {{.typical = wave.pattern(lowest_air_c, highest_air_c), .source = source},
               {.typical = Pattern({100 * humidity}), .source = source},
               elevation};
  }
  return weather;
}

/// A misspelling of one of the study's own names would be taken for that of a built-in site.
Result<void> check_spelling(const TomlTable& own, const SiteSettings& settings,
                            OptionalSetting SiteSettings::*series, std::string_view what) {
  const OptionalSetting& setting = settings.*series;
  if (!setting || own.keys().empty() || file_exists(setting->path())) return {};
  SiteSettings alone;
  alone.*series = setting;
  Warnings ignored;
  const Result<Site> site = load_site(alone, 0, ignored);
  if (site) return {};
  if (const auto close = nearest(setting->text, own.keys())) {
    return bad_input("{}: unknown {} {}; did you mean {}?", setting->place, what,
                     quote(setting->text), quote(*close));
  }
  return bad_input("{} (the study's own are {})", site.error().message,
                   printable(join(own.keys(), ", ")));
}

}  // namespace

TomlTable site_table(const TomlTable& file) {
  return file.table(file.has("site") ? "site" : "plan");
}

Result<SitePart> read_site_part(const TomlTable& file, Warnings& warnings) {
  SiteSettings settings;
  fill_from(site_table(file), site_keys, settings);
  GivenSeries given{read_cosine_grids(file.table("grids"), settings.grid),
                    read_cosine_weather(file.table("weather"), settings.weather)};
  TRY(file.check_values());
  if (given.grid) TRY(update(settings.basis, parse_basis, given.grid->basis));

  // The hardware's liquid fraction differs from job to job, so it is filled in later.
  constexpr double unstated = -1;
  Result<Site> site = load_site(settings, unstated, warnings, {}, given);
  if (!site && !given.grid) {
    TRY(check_spelling(file.table("grids"), settings, &SiteSettings::grid, "grid"));
  }
  if (!site && !given.weather) {
    TRY(check_spelling(file.table("weather"), settings, &SiteSettings::weather, "weather"));
  }
  SitePart part{.site = TRY(std::move(site))};
  if (part.site.grid) part.grid = settings.grid ? settings.grid->text : settings.site->text;
  if (const auto* cooling = std::get_if<ModelledCooling>(&part.site.cooling)) {
    part.plant = cooling->plant;
    part.states_liquid_fraction = cooling->plant.liquid_fraction != unstated;
  }
  return part;
}

}  // namespace joulepod::study
