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

}  // namespace joulepod
