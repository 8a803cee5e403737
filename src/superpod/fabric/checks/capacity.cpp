#include "superpod/fabric/checks/capacity.hpp"

#include <algorithm>

#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/tiers.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// A management host or two on a full leaf is not oversubscription.
constexpr double notable_oversubscription = 1.12;

/// NCCL lets a GPU with no adapter share that of its neighbour, so each gets half of the rate.
constexpr double shared_adapter_share = 0.5;

struct SwitchLoad {
  Bandwidth down;
  /// With every uplink present and at its expected rate.
  Bandwidth up_when_healthy;
  Bandwidth up;

  [[nodiscard]] double oversubscription() const { return std::max(1.0, down / up_when_healthy); }
  /// Uplinks beyond what the downlinks can fill are spare.
  [[nodiscard]] double health() const {
    return std::min(1.0, up / std::min(down, up_when_healthy));
  }
  [[nodiscard]] bool known() const { return down > Bandwidth{} && up > Bandwidth{}; }
};

bool is_compute_adapter(const FabricTopology& topology, int device, int leaf) {
  const Device& adapter = topology.graph.device(device);
  return adapter.kind == DeviceKind::adapter &&
         (topology.units.empty() ? topology.compute_leaf[leaf] : adapter.unit >= 0);
}

Histogram<int> uplinks_lacking(const FabricGraph& graph, const Deviations& found) {
  Histogram<int> lacking;
  for (const MissingUplink& cable : found.missing_uplinks) lacking.add(cable.lower.device);
  for (const MissingSwitch& missing : found.missing_switches) {
    for (const Port port : missing.ports) {
      if (graph.device(port.device).tier < missing.tier) lacking.add(port.device);
    }
  }
  return lacking;
}

SwitchLoad load_of(const FabricTopology& topology, int device, int lacking,
                   const std::vector<LinkRate>& expected) {
  SwitchLoad load;
  int uplinks = 0;
  for (const Plug& plug : topology.graph.plugs(device)) {
    const int peer = plug.peer.device;
    if (leads_up(topology.graph, device, plug)) {
      ++uplinks;
      load.up += topology.graph.link(plug.link).rate.bandwidth();
      load.up_when_healthy += expected[plug.link].bandwidth();
    } else if (topology.compute_leaf[device] ? is_compute_adapter(topology, peer, device)
                                             : topology.compute_leaf[peer]) {
      load.down += expected[plug.link].bandwidth();
    }
  }
  if (uplinks > 0) load.up_when_healthy *= 1 + static_cast<double>(lacking) / uplinks;
  return load;
}

Finding oversubscription_finding(const FabricTopology& topology,
                                 const std::map<int, SwitchLoad>& loads, double ratio) {
  // Storage fabrics and general-purpose clusters are often oversubscribed by design.
  Finding finding{.kind = FindingKind::oversubscription,
                  .severity = topology.units.empty() ? Severity::info : Severity::warning,
                  .action =
                      "Add uplinks, or keep each job under one leaf with topology.conf. If "
                      "it is meant, say so in the cluster file.",
                  .count = 0};
  int worst = -1;
  for (const auto& [device, load] : loads) {
    if (load.oversubscription() <= 1) continue;
    ++finding.count;
    add_place(finding, topology.graph, {device, 0});
    if (worst < 0 || load.oversubscription() > loads.at(worst).oversubscription()) worst = device;
  }
  const SwitchLoad& load = loads.at(worst);
  finding.message = fmt::format(
      "The fabric is oversubscribed {:.3g}:1 at {}: {} has {:g} Gb/s down and {:g} Gb/s up.", ratio,
      counted(finding.count, "switch", "switches"), topology.graph.device(worst).name,
      load.down / units::Gbit_per_s, load.up_when_healthy / units::Gbit_per_s);
  return finding;
}

void add_host_links(FabricCapacity& capacity, const FabricTopology& topology,
                    const Deviations& found, const std::vector<LinkRate>& expected) {
  const FabricGraph& graph = topology.graph;
  double& slowest = capacity.health.rail;
  Histogram<LinkRate> rates;
  for (int i = 0; i < graph.size(); ++i) {
    for (const Plug& plug : graph.plugs(i)) {
      if (!is_compute_adapter(topology, i, plug.peer.device) || !expected[plug.link].known())
        continue;
      rates.add(expected[plug.link]);
      slowest = std::min(slowest,
                         graph.link(plug.link).rate.bandwidth() / expected[plug.link].bandwidth());
    }
  }
  capacity.host_link = rates.mode();
  for (const DegradedHost& host : found.degraded_hosts) {
    // A host that is gone takes no job. Otherwise the busiest adapter serves this many GPUs.
    if (host.present == 0 || !host.certain) continue;
    const int sharing = (2 * host.present + count_of(host.missing) - 1) / host.present;
    slowest = std::min(slowest, 1.0 / sharing);
  }
  for (const MissingSwitch& missing : found.missing_switches) {
    if (missing.certain && !missing.hosts.empty())
      slowest = std::min(slowest, shared_adapter_share);
  }
}

}  // namespace

FabricCapacity capacity_of(const FabricTopology& topology, const Deviations& found,
                           const std::vector<LinkRate>& expected) {
  FabricCapacity capacity;
  add_host_links(capacity, topology, found, expected);
  const Histogram<int> lacking = uplinks_lacking(topology.graph, found);
  std::map<int, SwitchLoad> loads;
  // Adaptive routing spreads a leaf's traffic over its spines, so those count as one.
  SwitchLoad spines;
  for (int i = 0; i < topology.graph.size(); ++i) {
    if (!topology.compute_leaf[i] && topology.graph.device(i).tier != 2) continue;
    const SwitchLoad load = load_of(topology, i, lacking.of(i), expected);
    if (!load.known()) continue;
    loads[i] = load;
    if (topology.compute_leaf[i]) {
      capacity.oversubscription = std::max(capacity.oversubscription, load.oversubscription());
      capacity.health.uplinks = std::min(capacity.health.uplinks, load.health());
    } else {
      spines.down += load.down;
      spines.up_when_healthy += load.up_when_healthy;
      spines.up += load.up;
    }
  }
  if (spines.known()) {
    capacity.oversubscription *= spines.oversubscription();
    capacity.health.uplinks = std::min(capacity.health.uplinks, spines.health());
  }
  if (capacity.oversubscription > notable_oversubscription) {
    capacity.finding = oversubscription_finding(topology, loads, capacity.oversubscription);
  }
  return capacity;
}

}  // namespace joulepod
