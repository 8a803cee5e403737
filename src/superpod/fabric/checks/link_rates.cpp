#include "superpod/fabric/checks/link_rates.hpp"

#include <algorithm>
#include <tuple>

#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/votes.hpp"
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

/// Links that should have one rate: a name for their kind, and the adapters' model.
using PeerGroup = std::pair<std::string, int>;

/// The group that a link is judged in, and a wider one for when it is alone there.
std::pair<PeerGroup, PeerGroup> peer_groups(const Survey& survey, const Link& link) {
  const Device& device = survey.graph.device(link.a.device);
  PeerGroup group{"", device.model};
  if (device.is_switch()) {
    group = {fmt::format("tiers {} {}", device.tier, survey.graph.device(link.b.device).tier), 0};
  } else if (device.unit >= 0) {
    group.first = "rails " + name_shape(survey.hosts[survey.units[device.unit].hosts[0]].name);
  } else {
    group.first = name_shape(device.host);
    return {{group.first + ' ' + adapter_label(device.adapter, link.a.number), device.model},
            group};
  }
  return {group, group};
}

/// Outside rails, a rate that many peers share is taken for other hardware or other cables.
LinkRate rate_of_peers(const Votes<LinkRate>& peers, LinkRate own, bool uniform) {
  const bool common = 3 * peers.of(own) > peers.total() && peers.of(own) > 1;
  return common && !uniform ? own : peers.greatest_with(1.0 / 3);
}

struct Shortfall {
  LinkRate actual;
  LinkRate expected;

  bool operator<(const Shortfall& other) const {
    return std::tie(actual, expected) < std::tie(other.actual, other.expected);
  }
};

Finding rate_finding(const FabricGraph& graph, const std::vector<int>& links, Shortfall shortfall,
                     const std::string& owner) {
  const bool narrow = shortfall.actual.lanes < shortfall.expected.lanes;
  Finding finding{.kind = narrow ? "narrow_link" : "slow_link", .count = count_of(links)};
  for (const int index : links) {
    add_link_places(finding, graph, oriented(graph, index).a, oriented(graph, index).b);
  }
  const Link first = oriented(graph, links[0]);
  const std::string ends =
      fmt::format("from {} to {}", end_text(graph, first.a), end_text(graph, first.b));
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

/// The wholes that a link is part of, widest first: the fabric, each switch's links of that kind,
/// and its host. Each is a name, and a number that tells the kinds apart.
std::vector<std::pair<std::string, int>> owners_of(const FabricGraph& graph, int index) {
  const Link link = oriented(graph, index);
  const Device& lower = graph.device(link.a.device);
  return {{"the fabric", 0},
          {graph.device(link.b.device).name, -1},
          {graph.device(link.b.device).name, lower.tier},
          {lower.is_switch() ? lower.name : lower.host, lower.is_switch() ? -1 : 0},
          {lower.is_switch() ? lower.name : "", lower.tier + 1}};
}

}  // namespace

std::vector<LinkRate> expected_rates(const Survey& survey, const std::vector<LinkRate>& planned) {
  const FabricGraph& graph = survey.graph;
  std::map<PeerGroup, Votes<LinkRate>> groups;
  std::vector<std::pair<const Votes<LinkRate>*, const Votes<LinkRate>*>> peers(
      graph.links().size());
  for (int i = 0; i < count_of(peers); ++i) {
    const Link link = oriented(graph, i);
    if (!carries_traffic(graph, link)) continue;
    const auto [close, wide] = peer_groups(survey, link);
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
      rate = rate_of_peers(close->total() > 1 ? *close : *wide, link.rate, !survey.units.empty());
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
  using Owner = std::pair<std::string, int>;
  Votes<Owner> sizes;
  for (int i = 0; i < count_of(expected); ++i) {
    if (!carries_traffic(graph, oriented(graph, i))) continue;
    for (const Owner& owner : owners_of(graph, i)) sizes.add(owner);
  }
  Findings findings;
  for (const auto& [shortfall, links] : short_links) {
    Votes<Owner> affected;
    for (const int link : links) {
      for (const Owner& owner : owners_of(graph, link)) affected.add(owner);
    }
    // Three quarters of something's links, and more than two, do not fail by chance.
    const auto is_cause = [&](const Owner& owner) {
      return !owner.first.empty() && affected.of(owner) > 2 &&
             4 * affected.of(owner) >= 3 * sizes.of(owner);
    };
    std::map<std::string, std::vector<int>> by_cause;
    for (const int link : links) {
      const std::vector<Owner> owners = owners_of(graph, link);
      const auto cause = std::ranges::find_if(owners, is_cause);
      if (cause == owners.end()) {
        findings.push_back(rate_finding(graph, {link}, shortfall, ""));
      } else {
        by_cause[cause->first].push_back(link);
      }
    }
    for (const auto& [owner, own] : by_cause) {
      findings.push_back(rate_finding(graph, own, shortfall, owner));
    }
  }
  return findings;
}

}  // namespace joulepod
