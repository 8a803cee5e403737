#include "superpod/fabric/checks/capacity.hpp"

#include <algorithm>

#include "superpod/fabric/tiers.hpp"
#include "superpod/fabric/votes.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// A management host or two on a full leaf is not oversubscription.
constexpr double notable_oversubscription = 1.12;

/// NCCL gives a GPU whose adapter is gone its neighbour's, so both get half.
constexpr double shared_adapter_share = 0.5;

struct SwitchLoad {
  Bandwidth down;
  /// With every uplink there and at its rate.
  Bandwidth up_when_sound;
  Bandwidth up;

  [[nodiscard]] double oversubscription() const { return std::max(1.0, down / up_when_sound); }
  /// Uplinks beyond what the downlinks can fill are spare.
  [[nodiscard]] double health() const { return std::min(1.0, up / std::min(down, up_when_sound)); }
  [[nodiscard]] bool known() const { return down > Bandwidth{} && up > Bandwidth{}; }
};

bool is_compute_adapter(const Survey& survey, int device, int leaf) {
  const Device& adapter = survey.graph.device(device);
  return adapter.kind == DeviceKind::adapter &&
         (survey.units.empty() ? survey.main_leaf[leaf] : adapter.unit >= 0);
}

Votes<int> uplinks_lacking(const FabricGraph& graph, const Deviations& found) {
  Votes<int> lacking;
  for (const MissingUplink& cable : found.missing_uplinks) lacking.add(cable.lower.device);
  for (const MissingSwitch& missing : found.missing_switches) {
    for (const Port port : missing.ports) {
      if (graph.device(port.device).tier < missing.tier) lacking.add(port.device);
    }
  }
  return lacking;
}

SwitchLoad load_of(const Survey& survey, int device, int lacking,
                   const std::vector<LinkRate>& expected) {
  SwitchLoad load;
  int uplinks = 0;
  for (const Plug& plug : survey.graph.plugs(device)) {
    const int peer = plug.peer.device;
    if (leads_up(survey.graph, device, plug)) {
      ++uplinks;
      load.up += survey.graph.link(plug.link).rate.bandwidth();
      load.up_when_sound += expected[plug.link].bandwidth();
    } else if (survey.main_leaf[device] ? is_compute_adapter(survey, peer, device)
                                        : survey.main_leaf[peer]) {
      load.down += expected[plug.link].bandwidth();
    }
  }
  if (uplinks > 0) load.up_when_sound *= 1 + static_cast<double>(lacking) / uplinks;
  return load;
}

Finding oversubscription_finding(const Survey& survey, const std::map<int, SwitchLoad>& loads,
                                 double ratio) {
  // Storage fabrics and general clusters are often built so.
  Finding finding{.kind = "oversubscription",
                  .severity = survey.units.empty() ? Severity::info : Severity::warning,
                  .action =
                      "Add uplinks, or keep each job under one leaf with topology.conf. If "
                      "it is meant, say so in the cluster file.",
                  .count = 0};
  int worst = -1;
  for (const auto& [device, load] : loads) {
    if (load.oversubscription() <= 1) continue;
    ++finding.count;
    add_place(finding, survey.graph, {device, 0});
    if (worst < 0 || load.oversubscription() > loads.at(worst).oversubscription()) worst = device;
  }
  const SwitchLoad& load = loads.at(worst);
  finding.message = fmt::format(
      "The fabric is oversubscribed {:.3g}:1 at {}: {} has {:g} Gb/s down and {:g} Gb/s up.", ratio,
      counted(finding.count, "switch", "switches"), survey.graph.device(worst).name,
      load.down / units::Gbit_per_s, load.up_when_sound / units::Gbit_per_s);
  return finding;
}

void add_host_links(FabricCapacity& capacity, const Survey& survey, const Deviations& found,
                    const std::vector<LinkRate>& expected) {
  const FabricGraph& graph = survey.graph;
  double& slowest = capacity.health.rail;
  Votes<LinkRate> rates;
  for (int i = 0; i < graph.size(); ++i) {
    for (const Plug& plug : graph.plugs(i)) {
      if (!is_compute_adapter(survey, i, plug.peer.device) || !expected[plug.link].known())
        continue;
      rates.add(expected[plug.link]);
      slowest = std::min(slowest,
                         graph.link(plug.link).rate.bandwidth() / expected[plug.link].bandwidth());
    }
  }
  capacity.host_link = rates.winner();
  for (const LameHost& host : found.lame_hosts) {
    // A host that is gone takes no job. Otherwise the busiest adapter serves this many GPUs.
    if (host.present == 0 || !host.certain) continue;
    const int sharing = (2 * host.present + count_of(host.absent) - 1) / host.present;
    slowest = std::min(slowest, 1.0 / sharing);
  }
  for (const MissingSwitch& missing : found.missing_switches) {
    if (missing.certain && !missing.hosts.empty())
      slowest = std::min(slowest, shared_adapter_share);
  }
}

}  // namespace

FabricCapacity capacity_of(const Survey& survey, const Deviations& found,
                           const std::vector<LinkRate>& expected) {
  FabricCapacity capacity;
  add_host_links(capacity, survey, found, expected);
  const Votes<int> lacking = uplinks_lacking(survey.graph, found);
  std::map<int, SwitchLoad> loads;
  // Adaptive routing spreads a leaf's traffic over its spines, so those count as one.
  SwitchLoad spines;
  for (int i = 0; i < survey.graph.size(); ++i) {
    if (!survey.main_leaf[i] && survey.graph.device(i).tier != 2) continue;
    const SwitchLoad load = load_of(survey, i, lacking.of(i), expected);
    if (!load.known()) continue;
    loads[i] = load;
    if (survey.main_leaf[i]) {
      capacity.oversubscription = std::max(capacity.oversubscription, load.oversubscription());
      capacity.health.uplinks = std::min(capacity.health.uplinks, load.health());
    } else {
      spines = {spines.down + load.down, spines.up_when_sound + load.up_when_sound,
                spines.up + load.up};
    }
  }
  if (spines.known()) {
    capacity.oversubscription *= spines.oversubscription();
    capacity.health.uplinks = std::min(capacity.health.uplinks, spines.health());
  }
  if (capacity.oversubscription > notable_oversubscription) {
    capacity.finding = oversubscription_finding(survey, loads, capacity.oversubscription);
  }
  return capacity;
}

}  // namespace joulepod
