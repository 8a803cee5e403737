#include "superpod/fabric/checks/as_built.hpp"

#include <toml++/toml.h>

#include <cmath>
#include <sstream>

#include "base/core/limits.hpp"
#include "inputs/hardware/cluster_file.hpp"

namespace joulepod {
namespace {

bool nearly_same_rate(Bandwidth a, Bandwidth b) { return std::abs(a / b - 1) < 0.01; }

/// The bandwidth that a compute host's links give each of its GPUs.
Bandwidth rate_for_a_gpu(const CheckReport& report, const SystemSpec& system) {
  const FabricSummary& summary = report.summary;
  const double links =
      summary.rails > 0 ? summary.rails
                        : std::round(static_cast<double>(summary.adapters) / summary.compute_hosts);
  return report.capacity.host_link.bandwidth() *
         std::clamp(links / system.gpus_per_node, 0.01, 1.0);
}

Result<SystemSpec> guess_system(const CheckReport& report, const Catalog& catalog,
                                Warnings& warnings) {
  const LinkRate link = report.capacity.host_link;
  for (const SystemSpec& system : catalog.systems) {
    if (system.gpus_per_node == report.summary.rails &&
        nearly_same_rate(link.bandwidth(), system.nic)) {
      warnings.push_back(
          fmt::format("a dump does not show GPUs, so hosts with {} rails of {} are taken to be {}; "
                      "name another with --system",
                      report.summary.rails, to_text(link), system.name));
      return system;
    }
  }
  return bad_input("the dump does not show what the hosts are; say so, as in --system dgx-h100");
}

}  // namespace

Result<Cluster> cluster_as_built(const CheckReport& report, const std::optional<SystemSpec>& system,
                                 const Catalog& catalog, Warnings& warnings) {
  if (report.summary.compute_hosts == 0) {
    return bad_input("no host is in the fabric; give a whole dump, as ibnetdiscover prints it");
  }
  const SystemSpec hosts = system ? *system : TRY(guess_system(report, catalog, warnings));
  Cluster cluster = TRY(reference_cluster(hosts, report.summary.compute_hosts));
  cluster.name += " as built";
  cluster.oversubscription = std::min(report.capacity.oversubscription, limits::oversubscription);
  cluster.health = report.capacity.health;
  const Bandwidth rate = rate_for_a_gpu(report, cluster.system);
  if (report.capacity.host_link.known() && !nearly_same_rate(rate, cluster.system.nic)) {
    warnings.push_back(fmt::format(
        "the fabric gives a GPU {:g} Gb/s, and not the {:g} of a {}; if the hosts are something "
        "else, name it with --system",
        rate / units::Gbit_per_s, cluster.system.nic / units::Gbit_per_s, cluster.system.name));
    cluster.system.nic = rate;
  }
  return cluster;
}

std::string as_built_cluster_file(Cluster cluster, const Catalog& catalog) {
  const auto listed = find_named(catalog.systems, cluster.system.name, "system");
  if (!listed || listed->nic == cluster.system.nic) return cluster_file_text(cluster);
  cluster.system.name = "as-built";
  const toml::table system{
      {"like", listed->name},
      {"nic", fmt::format("{:g}Gb/s", cluster.system.nic / units::Gbit_per_s)}};
  const toml::table file{{"system", toml::table{{cluster.system.name, system}}}};
  std::ostringstream text;
  text << cluster_file_text(cluster) << '\n'
       << toml::toml_formatter(file, toml::format_flags::none) << '\n';
  return text.str();
}

}  // namespace joulepod
