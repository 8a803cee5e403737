#include "superpod/design/design_settings.hpp"

#include "base/core/limits.hpp"
#include "inputs/hardware/catalog_file.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "inputs/site/site_settings.hpp"

namespace joulepod {
namespace {

Result<Length> altitude_of(const DesignSettings& settings, Warnings& warnings) {
  if (settings.altitude) return settings.altitude->read(parse_altitude);
  if (!settings.site) return Length{};
  Warnings about_grid_and_weather;
  const Site site = TRY(load_site({.site = settings.site}, 0, about_grid_and_weather));
  if (const auto* modelled = std::get_if<ModelledCooling>(&site.cooling))
    return modelled->plant.altitude;
  warnings.push_back(
      fmt::format("{} has no weather to give an altitude, so sea level is assumed; give --altitude",
                  site.name));
  return Length{};
}

/// The lines of a file but for its [cluster] table and the tables below that.
std::string without_cluster_table(std::string_view text) {
  std::string kept;
  bool keeping = false;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).starts_with('[')) keeping = !fold(line).starts_with("cluster");
    if (keeping) kept.append(line).append("\n");
  }
  return kept;
}

}  // namespace

Result<DesignRequest> read_design_request(const DesignSettings& settings, Warnings& warnings) {
  const Catalog catalog =
      TRY(settings.catalog ? load_catalog({settings.catalog->path()}) : load_catalog());
  const Setting& spec = *settings.cluster;
  const bool sized_by_power =
      settings.power && !contains(spec.text, ":") && !is_cluster_file(spec.text);
  const Cluster cluster =
      TRY(located(spec.place, load_cluster(spec.text + (sized_by_power ? ":1" : ""), catalog)));
  DesignRequest request{.system = cluster.system, .oversubscription = cluster.oversubscription};
  if (!sized_by_power) request.nodes = cluster.nodes;
  TRY(update(settings.power, parse_power, request.power_limit));
  TRY(update(settings.rack_power, parse_power, request.rack_limit));
  TRY(update(settings.rack_air, parse_power, request.rack_air));
  TRY(update(settings.storage, parse_text, request.storage_tier));
  TRY(update(settings.oversubscription, number_in(1, limits::oversubscription),
             request.oversubscription));
  request.altitude = TRY(altitude_of(settings, warnings));
  return request;
}

Result<std::string> design_cluster_file(const DesignSettings& settings, const Cluster& cluster) {
  std::string text = cluster_file_text(cluster);
  for (const OptionalSetting& source : {settings.catalog, settings.cluster}) {
    if (!source || !file_exists(source->text)) continue;
    const TextFile file = TRY(read_text_file(source->text, limits::settings_file_bytes));
    text += '\n' + without_cluster_table(file.text);
  }
  return text;
}

}  // namespace joulepod
