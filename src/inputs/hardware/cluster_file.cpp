#include "inputs/hardware/cluster_file.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "inputs/hardware/toml_text.hpp"

namespace joulepod {
namespace {

constexpr int cluster_file_version = 1;
constexpr double least_link_share = 0.001;

Result<Cluster> read_cluster_file(const std::string& path, Catalog catalog) {
  const TomlTable file = TRY(TomlTable::read(path));
  catalog.add(file);
  const TomlTable table = file.table("cluster");
  table.require("system");
  table.require("nodes");
  const ClusterTable stated = ClusterTable::read(table, catalog);
  TRY(file.finish());
  return stated.applied_to({});
}

}  // namespace

ClusterTable ClusterTable::read(const TomlTable& table, const Catalog& catalog) {
  const auto find_system = [&](std::string_view text) {
    return find_named(catalog.systems, text, "system");
  };
  table.get("version", integer_in(1, cluster_file_version));
  const TomlTable links = table.table("links");
  return {.system = table.get("system", find_system),
          .nodes = table.get("nodes", integer_in(1, limits::nodes)),
          .name = table.get("name", parse_text),
          .oversubscription = table.get("oversubscription", number_in(1, limits::oversubscription)),
          .storage_write = table.get("storage_write", parse_bandwidth),
          .slowest_rail = links.get("slowest_rail", share_in(least_link_share, 1)),
          .weakest_uplinks = links.get("weakest_uplinks", share_in(least_link_share, 1)),
          .place = table.where("nodes")};
}

Result<Cluster> ClusterTable::applied_to(Cluster cluster) const {
  const double ratio = oversubscription.value_or(cluster.oversubscription);
  const LinkHealth health{slowest_rail.value_or(cluster.health.rail),
                          weakest_uplinks.value_or(cluster.health.uplinks)};
  if (system || nodes) {
    cluster = TRY(located(
        place, reference_cluster(system.value_or(cluster.system), nodes.value_or(cluster.nodes))));
  }
  cluster.name = printable(name.value_or(cluster.name));
  cluster.oversubscription = ratio;
  cluster.storage_write = storage_write.value_or(cluster.storage_write);
  cluster.health = health;
  return cluster;
}

bool is_cluster_file(const std::string& path) {
  return file_exists(path) || lower(path).ends_with(".toml");
}

Result<Cluster> load_cluster(const std::string& spec, const Catalog& catalog,
                             const std::string& from) {
  const std::string path = path_beside(from, spec);
  if (is_cluster_file(path)) return read_cluster_file(path, catalog);
  const auto colon = spec.rfind(':');
  const SystemSpec system = TRY(find_named(catalog.systems, spec.substr(0, colon), "system"));
  if (colon == std::string::npos) {
    return bad_input("{} lacks a node count; write {}:32", quote(spec), system.name);
  }
  return reference_cluster(
      system, TRY(located("nodes", integer_in(1, limits::nodes)(spec.substr(colon + 1)))));
}

std::string cluster_file_text(const Cluster& cluster) {
  const double gb_per_s = cluster.storage_write / (units::GB / units::s);
  const toml::table values{{"version", cluster_file_version},
                           {"name", cluster.name},
                           {"system", cluster.system.name},
                           {"nodes", cluster.nodes},
                           {"oversubscription", cluster.oversubscription},
                           {"storage_write", fmt::format("{:.6g}GB/s", gb_per_s)}};
  std::string text = toml_text({"cluster"}, values);
  if (cluster.health == LinkHealth{}) return text;
  const toml::table links{{"slowest_rail", std::max(cluster.health.rail, least_link_share)},
                          {"weakest_uplinks", std::max(cluster.health.uplinks, least_link_share)}};
  return text + "\n# What faults leave of the links. Remove this table once they are mended.\n" +
         toml_text({"cluster", "links"}, links);
}

}  // namespace joulepod
