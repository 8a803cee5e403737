#pragma once

#include <array>

#include "base/formats/setting.hpp"
#include "inputs/site/live_data.hpp"
#include "inputs/site/tariff_table.hpp"
#include "model/site/site.hpp"

namespace joulepod {

struct SiteSettings {
  OptionalSetting site, grid, basis, grid_unit, grid_column, price, weather, pue, liquid_fraction,
      altitude, timezone, date_order;
  /// The file whose fitted plant, if it has one, is the site's. Commands have a flag for it
  /// already.
  OptionalSetting calibration;
};

inline constexpr std::array<SettingKey<SiteSettings>, 12> site_keys{{
    {"site", &SiteSettings::site, "NAME|FILE", "A built-in site or a site file"},
    {"grid", &SiteSettings::grid, "FILE|NAME|VALUE",
     "Carbon intensity: a file, a built-in site's, or 300g/kWh"},
    {"basis", &SiteSettings::basis, "NAME",
     "What the intensity counts: direct (default), lifecycle or marginal"},
    {"grid_unit", &SiteSettings::grid_unit, "UNIT",
     "For a grid file with no unit: g/kWh, kg/kWh or lb/MWh"},
    {"grid_column", &SiteSettings::grid_column, "NAME", "For a grid file with several series"},
    {"price", &SiteSettings::price, "FILE|NAME|VALUE",
     "Electricity price: a file, a built-in site's, or 0.12USD/kWh"},
    {"weather", &SiteSettings::weather, "FILE|NAME",
     "Weather: an EPW, Open-Meteo or CSV file, or a built-in site's"},
    {"pue", &SiteSettings::pue, "NUMBER", "A fixed PUE in place of the cooling model"},
    {"liquid_fraction", &SiteSettings::liquid_fraction, "SHARE",
     "The share of IT heat that liquid removes"},
    {"altitude", &SiteSettings::altitude, "LENGTH", "Such as 2266m; the weather's own by default"},
    {"timezone", &SiteSettings::timezone, "ZONE",
     "For times in data files that name no zone: Europe/Berlin"},
    {"date_order", &SiteSettings::date_order, "dmy|mdy",
     "For dates such as 01/02/2024 in data files"},
}};

/// What a site file has besides its settings.
struct SiteFile {
  std::optional<std::string> name;
  std::optional<Provider> grid_provider;
  std::optional<Provider> weather_provider;
  std::optional<TariffTerms> tariff;
  /// Empty where there is no file.
  std::string path;
  bool is_config = false;
};

/// A site file, or the [site] table of the config. It fills the settings that no flag has set.
/// Mistakes are reported by the file's `finish`.
SiteFile read_site_table(const TomlTable& table, SiteSettings& settings, CoolingPlant& plant);

/// "300g/kWh"
Result<Intensity> parse_intensity(std::string_view text);

/// Series that the caller has made, which stand in for those that the settings name.
struct GivenSeries {
  std::optional<Grid> grid;
  std::optional<Weather> weather;
};

/// Builds the site that the settings describe. They override a site file, and that its built-in
/// site. `usual_liquid_fraction` is the hardware's, for a site that states none. The file's
/// providers are asked about `window`.
Result<Site> load_site(SiteSettings settings, double usual_liquid_fraction, Warnings& warnings,
                       std::optional<LiveWindow> window = {}, const GivenSeries& given = {});

struct SiteCooling {
  /// What a fitted plant is filed under: the name in the site's file, or else that of its built-in
  /// site, or else that of the file. Empty if the settings name no site.
  std::string name;
  ModelledCooling cooling;
};

/// The site's weather and its plant before any calibration, even if it has a fixed PUE.
Result<SiteCooling> load_site_cooling(SiteSettings settings, double usual_liquid_fraction,
                                      Warnings& warnings, const LiveWindow& window);

}  // namespace joulepod
