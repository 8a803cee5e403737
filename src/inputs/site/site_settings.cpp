#include "inputs/site/site_settings.hpp"

#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <utility>

#include "inputs/config_file.hpp"
#include "inputs/hardware/calibration.hpp"
#include "inputs/site/energy_units.hpp"
#include "inputs/site/grid_file.hpp"
#include "inputs/site/plant_file.hpp"
#include "inputs/site/weather_file.hpp"
#include "model/site/built_in_sites.hpp"

namespace joulepod {
namespace {

/// "300g/kWh" or "$0.12/kWh", as against "2024/grid.csv".
bool is_value(const Setting& setting) {
  if (file_exists(setting.path())) return false;
  return to_number(setting.text) ||
         (setting.text.find_first_of("0123456789") <= 4 && contains(lower(setting.text), "wh") &&
          !contains(setting.text, ".csv"));
}

/// Anything that is not spelt like a built-in site's name is taken for a file, even a missing one.
bool is_file(const Setting& setting) {
  return file_exists(setting.path()) || setting.text.find_first_of("./") != std::string::npos;
}

Result<double> parse_intensity_unit(std::string_view text) {
  if (const auto unit = intensity_unit_in(text)) return *unit;
  return bad_input("{} is not a unit of carbon intensity; write g/kWh, kg/kWh or lb/MWh",
                   quote(text));
}

Result<Signal> parse_constant_intensity(std::string_view text) {
  const auto value = split_unit(text);
  if (!value || value->unit.empty() || !is_letter(value->unit[0])) {
    return bad_input("{} is not a number with a unit; write it like 300g/kWh", quote(text));
  }
  const double intensity = value->number * TRY(parse_intensity_unit(value->unit));
  if (intensity < 0 || intensity > highest_g_per_kwh) {
    return bad_input("{:g} g/kWh is no grid's intensity; check the unit", intensity);
  }
  return Signal{.typical = Pattern({intensity}), .source = "a constant " + printable(text)};
}

Result<Grid> grid_of(const BuiltInSite& site, std::optional<Basis> basis) {
  if (basis.value_or(Basis::direct) == Basis::direct) return site.direct;
  if (basis == Basis::lifecycle && site.lifecycle) return *site.lifecycle;
  return bad_input("{} has no {} figures; use --basis direct, or give a --grid file", site.name,
                   name_of(*basis));
}

/// Reads each part of a site from its own setting, or else takes the built-in site's.
class SiteLoader {
 public:
  SiteLoader(const SiteSettings& settings, const SiteFile& file, std::optional<LiveWindow> window,
             const GivenSeries& given, Warnings& warnings)
      : settings_(settings), file_(file), window_(window), given_(given), warnings_(warnings) {}

  Result<Site> load(const CoolingDefaults& defaults) {
    TRY(read_place());
    TRY(update(settings_.basis, parse_basis, options_.basis));
    TRY(update(settings_.grid_unit, parse_intensity_unit, options_.unit));
    TRY(update(settings_.grid_column, parse_text, options_.column));
    Site site{.name = base_ ? base_->title : ""};
    site.grid = file_.grid_provider && window_ ? TRY(provided_grid()) : TRY(grid());
    site.tariff = TRY(tariff());
    site.cooling = TRY(cooling(defaults));
    return site;
  }

  Result<SiteCooling> load_cooling(const CoolingDefaults& defaults) {
    TRY(read_place());
    std::optional<ModelledCooling> modelled = TRY(modelled_cooling(defaults.plant));
    if (!modelled)
      return bad_input("the site has no weather to fit its cooling to; give --weather");
    return SiteCooling{plant_owner(), *std::move(modelled)};
  }

 private:
  Result<void> read_place() {
    TRY(update(settings_.site, load_built_in_site, base_));
    TRY(update(settings_.timezone, TimeZone::parse, options_.time.zone));
    return update(settings_.date_order, parse_date_order, options_.time.order);
  }

  [[nodiscard]] std::string plant_owner() const {
    return printable(file_.name.value_or(base_ ? base_->name : file_name(file_.path)));
  }

  /// The built-in site's pattern may extend a file only if both are named in the same file, or both
  /// by flags. A --grid flag over a job's site is often another grid altogether.
  [[nodiscard]] bool named_with_site(const Setting& setting) const {
    return base_ && setting.file == settings_.site->file;
  }

  Result<std::optional<Grid>> provided_grid() {
    Provider provider = *file_.grid_provider;
    if (provider.service == Service::electricity_maps && options_.basis == Basis::lifecycle)
      provider.basis = Basis::lifecycle;
    if (options_.basis.value_or(provider.basis) != provider.basis) {
      return bad_input("{} has no {} figures; use --basis {}", provider_title(provider),
                       name_of(*options_.basis), name_of(provider.basis));
    }
    // Built-in profiles are averages, and must not fill in for a marginal rate.
    if (provider.basis == Basis::marginal && !settings_.grid)
      return live_grid(provider, *window_, {}, warnings_);
    std::optional<Grid> fallback = TRY(grid());
    if (fallback && fallback->basis == Basis::unstated) fallback->basis = provider.basis;
    if (!fallback && provider.service == Service::uk_carbon_intensity)
      fallback = TRY(load_built_in_site("great-britain")).direct;
    return live_grid(provider, *window_, std::move(fallback), warnings_);
  }

  Result<std::optional<Grid>> grid() {
    if (given_.grid) return given_.grid;
    const OptionalSetting& setting = settings_.grid;
    if (!setting) return base_ ? std::optional(TRY(grid_of(*base_, options_.basis))) : std::nullopt;
    if (is_value(*setting)) {
      return Grid{TRY(setting->read(parse_constant_intensity)),
                  options_.basis.value_or(Basis::unstated)};
    }
    if (!is_file(*setting))
      return TRY(grid_of(TRY(setting->read(load_built_in_site)), options_.basis));
    Grid grid = TRY(read_grid_file(setting->path(), options_, warnings_));
    // A file of under four weeks is too short to give a typical profile, so the site's is used.
    const bool brief = grid.g_per_kwh.recording->series.period().length() < 28 * units::day;
    if (brief && named_with_site(*setting)) {
      if (const auto typical = grid_of(*base_, grid.basis)) {
        grid.g_per_kwh.typical = typical->g_per_kwh.typical;
        grid.g_per_kwh.typical_source = typical->g_per_kwh.source;
      }
    }
    return grid;
  }

  Result<std::optional<Tariff>> tariff() {
    if (!file_.tariff) return energy_price();
    // A built-in site's typical prices are no part of a contract's rates.
    const bool has_base = settings_.price || file_.tariff->rates.empty();
    return TRY(with_terms(has_base ? TRY(energy_price()) : std::nullopt, *file_.tariff));
  }

  Result<std::optional<Tariff>> energy_price() {
    const OptionalSetting& setting = settings_.price;
    if (!setting) {
      // Another grid has other prices.
      const bool same_grid = base_ && (!settings_.grid || named_with_site(*settings_.grid));
      return same_grid ? base_->tariff : std::nullopt;
    }
    if (is_value(*setting)) return TRY(setting->read(parse_constant_price));
    if (is_file(*setting)) return TRY(read_price_file(setting->path(), options_.time, warnings_));
    const BuiltInSite other = TRY(setting->read(load_built_in_site));
    if (other.tariff) return other.tariff;
    return bad_input("{}: {} has no prices; give a file, or a value such as 0.12USD/kWh",
                     setting->place, other.name);
  }

  Result<std::optional<Weather>> weather() {
    if (given_.weather) return given_.weather;
    const OptionalSetting& setting = settings_.weather;
    if (!setting) return base_ ? base_->weather : std::nullopt;
    if (is_file(*setting)) return TRY(read_weather_file(setting->path(), options_.time, warnings_));
    const BuiltInSite other = TRY(setting->read(load_built_in_site));
    if (other.weather) return other.weather;
    return bad_input("{}: {} has no weather; give a file, or --pue", setting->place, other.name);
  }

  /// A plant that was fitted at one site says nothing of another's.
  Result<std::optional<CoolingPlant>> fitted_plant() {
    if (!settings_.calibration) return std::nullopt;
    const std::string path = settings_.calibration->path();
    std::optional<CoolingPlant> plant = TRY(read_calibration(path)).plant;
    if (!plant) return plant;
    const std::string& fitted_at = plant->fit->site;
    if (fitted_at.empty() || plant_owner().empty() || fitted_at == plant_owner()) return plant;
    warnings_.push_back(
        fmt::format("the plant in {} was fitted at {}, so it is not used at {}; if they are one "
                    "site, calibrate "
                    "with the same --site",
                    printable(path), quote(fitted_at), quote(plant_owner())));
    return std::nullopt;
  }

  Result<decltype(Site::cooling)> cooling(const CoolingDefaults& defaults) {
    const std::optional<CoolingPlant> fitted = TRY(fitted_plant());
    // A --weather flag overrides a PUE in a file. Otherwise a PUE overrides the weather.
    const bool weather_flag = settings_.weather && settings_.weather->file.empty();
    if (settings_.pue && (settings_.pue->file.empty() || !weather_flag)) {
      if (settings_.weather) warnings_.emplace_back("the PUE is fixed, so the weather is not used");
      if (fitted) {
        warnings_.push_back(settings_.pue->place +
                            ": the PUE is fixed; remove it to use the calibration's plant");
      }
      return FixedPue{TRY(settings_.pue->read(number_in(1, 10)))};
    }
    std::optional<ModelledCooling> modelled = TRY(modelled_cooling(defaults.plant));
    if (!modelled) {
      const double pue =
          fitted ? std::round(1000 * fitted->fit->measured_pue) / 1000 : defaults.pue;
      warnings_.push_back(fmt::format(
          "the site has no weather, so {} PUE of {} is assumed; give --weather or --pue",
          fitted ? "the calibration's mean" : "a", pue));
      return FixedPue{.pue = pue, .assumed = true};
    }
    if (fitted) {
      // The fit holds for the figures that it was made with. Only a flag asks about others.
      const CoolingPlant asked = std::exchange(modelled->plant, *fitted);
      const auto is_flag = [](const OptionalSetting& setting) {
        return setting && setting->file.empty();
      };
      if (is_flag(settings_.liquid_fraction))
        modelled->plant.liquid_fraction = asked.liquid_fraction;
      if (is_flag(settings_.altitude)) modelled->plant.altitude = asked.altitude;
    }
    return *std::move(modelled);
  }

  /// Empty for a site with no weather.
  Result<std::optional<ModelledCooling>> modelled_cooling(CoolingPlant plant) {
    if (base_ && base_->liquid_fraction) plant.liquid_fraction = *base_->liquid_fraction;
    TRY(update(settings_.liquid_fraction, share_in(0, 1), plant.liquid_fraction));
    std::optional<Weather> outdoors = TRY(weather());
    if (file_.weather_provider && window_)
      outdoors = live_weather(*file_.weather_provider, *window_, std::move(outdoors), warnings_);
    if (!outdoors) return std::nullopt;
    if (outdoors->elevation && !settings_.altitude) {
      plant.altitude =
          TRY(located(outdoors->temperature_c.source,
                      parse_altitude(fmt::format("{}m", *outdoors->elevation / units::m))));
    } else if (base_ && base_->weather) {
      plant.altitude = *base_->weather->elevation;
    }
    TRY(update(settings_.altitude, parse_altitude, plant.altitude));
    return ModelledCooling{plant, *std::move(outdoors)};
  }

  const SiteSettings& settings_;
  const SiteFile& file_;
  std::optional<LiveWindow> window_;
  const GivenSeries& given_;
  Warnings& warnings_;
  std::optional<BuiltInSite> base_;
  GridOptions options_;
};

/// If the settings name a site's file or the config, that fills them and the plant.
Result<SiteFile> open_site_file(SiteSettings& settings, CoolingPlant& plant) {
  if (!settings.site || !is_file(*settings.site)) return SiteFile{};
  const TomlTable file = TRY(read_top_with(settings.site->path(), Section::site));
  const bool is_config = file.has_table("site");
  const TomlTable table = is_config ? file.table("site") : file;
  settings.site.reset();
  SiteFile own = read_site_table(table, settings, plant);
  own.path = file.file();
  own.is_config = is_config;
  TRY(table.finish());
  return own;
}

}  // namespace

Result<Intensity> parse_intensity(std::string_view text) {
  return TRY(parse_constant_intensity(text)).typical.values().front() * units::g_per_kWh;
}

SiteFile read_site_table(const TomlTable& table, SiteSettings& settings, CoolingPlant& plant) {
  SiteFile file{table.get("name", parse_text), read_provider(table, "grid_provider"),
                read_provider(table, "weather_provider")};
  file.tariff = read_tariff_table(table);
  if (settings.price) file.tariff.reset();
  if (settings.grid) file.grid_provider.reset();
  if (settings.weather) file.weather_provider.reset();
  fill_from(table, site_keys, settings);
  const TomlTable cooling = table.table("cooling");
  update_plant(cooling, plant);
  if (cooling.has("model") || cooling.has("two_loop")) {
    cooling.fail("model",
                 "only a study can choose the two-loop model, whose PUE dips as the air "
                 "warms; move these keys to a study file for joulepod sweep");
  }
  return file;
}

Result<Site> load_site(SiteSettings settings, double usual_liquid_fraction, Warnings& warnings,
                       std::optional<LiveWindow> window, const GivenSeries& given) {
  CoolingDefaults defaults = TRY(load_cooling_defaults());
  defaults.plant.liquid_fraction = usual_liquid_fraction;
  const SiteFile own = TRY(open_site_file(settings, defaults.plant));
  Site site = TRY(SiteLoader(settings, own, window, given, warnings).load(defaults));
  const bool other_grid =
      settings.grid && (!settings.site || settings.grid->file != settings.site->file);
  if (own.name || (!own.path.empty() && !own.is_config)) {
    site.name = printable(own.name.value_or(file_name(own.path)));
  } else if (other_grid && site.grid) {
    site.name = site.grid->g_per_kwh.recording ? site.grid->g_per_kwh.source
                                               : printable(settings.grid->text);
  }
  return site;
}

Result<SiteCooling> load_site_cooling(SiteSettings settings, double usual_liquid_fraction,
                                      Warnings& warnings, const LiveWindow& window) {
  CoolingDefaults defaults = TRY(load_cooling_defaults());
  defaults.plant.liquid_fraction = usual_liquid_fraction;
  const SiteFile own = TRY(open_site_file(settings, defaults.plant));
  return SiteLoader(settings, own, window, {}, warnings).load_cooling(defaults);
}

}  // namespace joulepod
