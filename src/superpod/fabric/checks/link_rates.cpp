#include <algorithm>
#include <map>
#include <optional>

#include "superpod/fabric/checks/findings.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// The link with its adapter, or its lower switch, first.
Link oriented(const FabricGraph& graph, int index) {
  Link link = graph.link(index);
  if (graph.device(link.a.device).tier > graph.device(link.b.device).tier)
    std::swap(link.a, link.b);
  return link;
}

bool carries_traffic(const FabricGraph& graph, const Link& link) {
  return link.rate.known() && link.a.device != link.b.device &&
         graph.device(link.a.device).kind != DeviceKind::aggregation_node;
}

/// The best speed that each switch, or another of its model or its unit, is seen to reach.
std::vector<LaneSpeed> switch_speeds(const FabricGraph& graph) {
  std::vector<LaneSpeed> speeds(graph.size());
  std::map<int, LaneSpeed> by_model;
  std::map<int, LaneSpeed> by_unit;
  for (int i = 0; i < graph.size(); ++i) {
    const Device& device = graph.device(i);
    if (!device.is_switch()) continue;
    for (const Plug& plug : graph.plugs(i)) {
      speeds[i] = std::max(speeds[i], graph.link(plug.link).rate.speed);
    }
    if (device.model >= 0) by_model[device.model] = std::max(by_model[device.model], speeds[i]);
    if (device.unit >= 0) by_unit[device.unit] = std::max(by_unit[device.unit], speeds[i]);
  }
  for (int i = 0; i < graph.size(); ++i) {
    const Device& device = graph.device(i);
    speeds[i] = device.is_switch()
                    ? std::max({speeds[i], by_model[device.model], by_unit[device.unit]})
                    : LaneSpeed::xdr;
  }
  return speeds;
}

/// What links that should have the same rate have in common.
struct PeerGroup {
  /// Of a link between switches.
  std::pair<int, int> tiers{};
  /// The rest is of a host's link.
  bool on_rails = false;
  std::string host_pattern{};
  int model = 0;
  std::optional<std::string> adapter{};

  auto operator<=>(const PeerGroup&) const = default;
};

PeerGroup peer_group(const FabricTopology& topology, const Link& link) {
  const Device& device = topology.graph.device(link.a.device);
  if (device.is_switch())
    return {.tiers = {device.tier, topology.graph.device(link.b.device).tier}};
  if (device.unit >= 0) {
    const FabricHost& first = topology.hosts[topology.units[device.unit].hosts[0]];
    return {.on_rails = true, .host_pattern = name_pattern(first.name), .model = device.model};
  }
  return {.host_pattern = name_pattern(device.host),
          .model = device.model,
          .adapter = adapter_label(device.adapter, link.a.number)};
}

/// Unless the fabric should be `uniform`, a rate that many peers share is taken to be intended.
LinkRate rate_of_peers(const Histogram<LinkRate>& peers, LinkRate own, bool uniform) {
  const bool common = 3 * peers.of(own) > peers.total() && peers.of(own) > 1;
  return common && !uniform ? own : peers.greatest_with_share(1.0 / 3);
}

struct Shortfall {
  LinkRate actual;
  LinkRate expected;

  std::weak_ordering operator<=>(const Shortfall&) const = default;
};

Finding rate_finding(const FabricGraph& graph, const std::vector<int>& links, Shortfall shortfall,
                     const std::string& owner) {
  const bool narrow = shortfall.actual.lanes < shortfall.expected.lanes;
  Finding finding{.kind = narrow ? FindingKind::narrow_link : FindingKind::slow_link,
                  .count = count_of(links)};
  for (const int index : links) {
    add_link_places(finding, graph, oriented(graph, index).a, oriented(graph, index).b);
  }
  const Link first = oriented(graph, links[0]);
  const std::string ends =
      fmt::format("from {} to {}", port_name(graph, first.a), port_name(graph, first.b));
  const std::string rates =
      fmt::format("{} ({:g} Gb/s) instead of {} ({:g} Gb/s)", to_text(shortfall.actual),
                  shortfall.actual.bandwidth() / units::Gbit_per_s, to_text(shortfall.expected),
                  shortfall.expected.bandwidth() / units::Gbit_per_s);
  if (links.size() == 1) {
    finding.message = fmt::format("The link {} runs at {}.", ends, rates);
    finding.action = narrow
                         ? "Clean and reseat both ends; replace the cable if lanes stay down."
                         : "Reseat the cable, and check its rating and both ports' enabled speeds.";
  } else {
    finding.message = fmt::format("{} links of {} run at {}, such as the one {}.", links.size(),
                                  owner, rates, ends);
    finding.action = fmt::format("Check the port settings, firmware and cable type of {}.", owner);
  }
  return finding;
}

/// The links of the fabric, of a switch or of a host, which one wrong setting can degrade together.
struct LinkOwner {
  std::string name;
  /// Set for only those of a switch's links that lead to this tier.
  std::optional<int> remote_tier{};

  auto operator<=>(const LinkOwner&) const = default;
};

/// Widest first.
std::vector<LinkOwner> owners_of(const FabricGraph& graph, int index) {
  const Link link = oriented(graph, index);
  const Device& lower = graph.device(link.a.device);
  const Device& upper = graph.device(link.b.device);
  std::vector<LinkOwner> owners{{"the fabric"}, {upper.name}, {upper.name, lower.tier}};
  owners.push_back({lower.is_switch() ? lower.name : lower.host});
  if (lower.is_switch()) owners.push_back({lower.name, lower.tier + 1});
  return owners;
}

}  // namespace

std::vector<LinkRate> expected_rates(const FabricTopology& topology,
                                     const std::vector<LinkRate>& planned) {
  const FabricGraph& graph = topology.graph;
  std::map<PeerGroup, Histogram<LinkRate>> groups;
  std::vector<std::pair<const Histogram<LinkRate>*, const Histogram<LinkRate>*>> peers(
      graph.links().size());
  for (int i = 0; i < count_of(peers); ++i) {
    const Link link = oriented(graph, i);
    if (!carries_traffic(graph, link)) continue;
    const PeerGroup close = peer_group(topology, link);
    // For a link that is alone in its group: the same hosts' links on any adapter.
    PeerGroup wide = close;
    wide.adapter.reset();
    groups[close].add(link.rate);
    if (wide != close) groups[wide].add(link.rate);
    peers[i] = {&groups[close], &groups[wide]};
  }
  const std::vector<LaneSpeed> speeds = switch_speeds(graph);
  std::vector<LinkRate> expected;
  expected.reserve(peers.size());
  for (int i = 0; i < count_of(peers); ++i) {
    const Link& link = graph.link(i);
    const auto [close, wide] = peers[i];
    LinkRate rate = link.rate;
    if (close != nullptr && !planned.empty() && planned[i].known()) {
      rate = planned[i];
    } else if (close != nullptr) {
      rate = rate_of_peers(close->total() > 1 ? *close : *wide, link.rate, !topology.units.empty());
      rate.speed = std::min({rate.speed, speeds[link.a.device], speeds[link.b.device]});
      if (rate.lanes == 1) rate.lanes = 4;  // No cable has one lane.
    }
    expected.push_back(link.rate.bandwidth() < rate.bandwidth() ? rate : link.rate);
  }
  return expected;
}

Findings rate_findings(const FabricGraph& graph, const std::vector<LinkRate>& expected) {
  std::map<Shortfall, std::vector<int>> short_links;
  for (int i = 0; i < count_of(expected); ++i) {
    const LinkRate actual = graph.link(i).rate;
    if (actual != expected[i]) short_links[{actual, expected[i]}].push_back(i);
  }
  if (short_links.empty()) return {};
  Histogram<LinkOwner> sizes;
  for (int i = 0; i < count_of(expected); ++i) {
    if (!carries_traffic(graph, oriented(graph, i))) continue;
    for (const LinkOwner& owner : owners_of(graph, i)) sizes.add(owner);
  }
  Findings findings;
  for (const auto& [shortfall, links] : short_links) {
    Histogram<LinkOwner> affected;
    for (const int link : links) {
      for (const LinkOwner& owner : owners_of(graph, link)) affected.add(owner);
    }
    // If more than two of an owner's links, and three quarters of them, are degraded alike, the
    // owner is the cause.
    const auto is_cause = [&](const LinkOwner& owner) {
      return !owner.name.empty() && affected.of(owner) > 2 &&
             4 * affected.of(owner) >= 3 * sizes.of(owner);
    };
    std::map<std::string, std::vector<int>> by_cause;
    for (const int link : links) {
      const std::vector<LinkOwner> owners = owners_of(graph, link);
      const auto cause = std::ranges::find_if(owners, is_cause);
      if (cause == owners.end()) {
        findings.push_back(rate_finding(graph, {link}, shortfall, ""));
      } else {
        by_cause[cause->name].push_back(link);
      }
    }
    for (const auto& [owner, own] : by_cause) {
      findings.push_back(rate_finding(graph, own, shortfall, owner));
    }
  }
  return findings;
}

}  // namespace joulepod
