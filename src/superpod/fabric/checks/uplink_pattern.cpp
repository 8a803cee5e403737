#include "superpod/fabric/checks/uplink_pattern.hpp"

#include <algorithm>
#include <set>

#include "superpod/fabric/checks/absent_switches.hpp"
#include "superpod/fabric/tiers.hpp"
#include "superpod/fabric/votes.hpp"

namespace joulepod {
namespace {

/// For each upper switch, the plugs that lead to it.
using UplinksBySwitch = std::map<int, std::vector<Plug>>;

UplinksBySwitch uplinks_by_switch(const FabricGraph& graph, int device) {
  UplinksBySwitch uplinks;
  for (const Plug& plug : graph.plugs(device)) {
    if (leads_up(graph, device, plug)) uplinks[plug.peer.device].push_back(plug);
  }
  return uplinks;
}

/// A switch lands on the same ports of each of its upper switches.
std::vector<int> usual_landing_ports(const UplinksBySwitch& uplinks, const Bundle& bundle) {
  Votes<int> votes;
  int uppers = 0;
  for (const auto& [upper, plugs] : uplinks) {
    const auto usual = bundle.cables.find(upper);
    if (usual == bundle.cables.end() || count_of(plugs) > usual->second) continue;
    ++uppers;
    for (const Plug& plug : plugs) votes.add(plug.peer.number);
  }
  std::vector<int> ports;
  for (const auto& [port, count] : votes.counts()) {
    if (2 * count >= uppers) ports.push_back(port);
  }
  return ports;
}

/// The cables that `member` lacks to `upper`, with the ports that the pattern gives them.
std::vector<MissingUplink> lacking_cables(const FabricGraph& graph, const Bundle& bundle,
                                          int member, int upper, int count,
                                          const std::vector<int>& landing) {
  const auto joins = [&](Port port, int device) {
    const auto plug = graph.plug(port);
    return plug && plug->peer.device == device;
  };
  std::vector<int> lower_ports;
  std::vector<int> upper_ports;
  for (const auto& [port, usual] : bundle.upper_at_port) {
    if (usual == upper && !joins({member, port}, upper)) lower_ports.push_back(port);
  }
  for (const int port : landing) {
    if (!joins({upper, port}, member)) upper_ports.push_back(port);
  }
  const auto port_at = [&](const std::vector<int>& ports, int i) {
    return count_of(ports) == count ? ports[i] : 0;
  };
  std::vector<MissingUplink> cables;
  cables.reserve(count);
  for (int i = 0; i < count; ++i) {
    cables.push_back({{member, port_at(lower_ports, i)}, {upper, port_at(upper_ports, i)}});
  }
  return cables;
}

/// The plugs beyond the usual count to each upper switch: first those off their usual port.
std::vector<Plug> surplus_plugs(const UplinksBySwitch& uplinks, const Bundle& bundle) {
  std::vector<Plug> surplus;
  for (auto [upper, plugs] : uplinks) {
    const auto usual = bundle.cables.find(upper);
    const int kept = usual == bundle.cables.end() ? 0 : usual->second;
    if (count_of(plugs) <= kept) continue;
    std::stable_partition(plugs.begin(), plugs.end(), [&](const Plug& plug) {
      const auto at_port = bundle.upper_at_port.find(plug.port);
      return at_port != bundle.upper_at_port.end() && at_port->second == plug.peer.device;
    });
    surplus.insert(surplus.end(), plugs.begin() + kept, plugs.end());
  }
  return surplus;
}

void judge_even_member(const FabricGraph& graph, const Bundle& bundle, int member,
                       Deviations& found) {
  const UplinksBySwitch uplinks = uplinks_by_switch(graph, member);
  std::vector<MissingUplink> lacking;
  for (const auto& [upper, usual] : bundle.cables) {
    const auto own = uplinks.find(upper);
    const int count = usual - (own == uplinks.end() ? 0 : count_of(own->second));
    if (count <= 0) continue;
    const auto cables =
        lacking_cables(graph, bundle, member, upper, count, usual_landing_ports(uplinks, bundle));
    lacking.insert(lacking.end(), cables.begin(), cables.end());
  }
  // One cable too few to one switch and one too many to another are a single stray cable.
  for (const Plug& plug : surplus_plugs(uplinks, bundle)) {
    if (lacking.empty()) {
      found.unexpected_links.push_back(plug.link);
      continue;
    }
    auto meant = std::ranges::find(lacking, Port{member, plug.port}, &MissingUplink::lower);
    if (meant == lacking.end()) meant = lacking.begin();
    found.strays.push_back({{member, plug.port}, plug.peer, meant->upper});
    lacking.erase(meant);
  }
  found.missing_uplinks.insert(found.missing_uplinks.end(), lacking.begin(), lacking.end());
}

void judge_uneven_member(const FabricGraph& graph, const Bundle& bundle, int member,
                         Deviations& found) {
  const auto uplinks = std::ranges::count_if(
      graph.plugs(member), [&](const Plug& plug) { return leads_up(graph, member, plug); });
  const int count = bundle.uplinks - static_cast<int>(uplinks);
  std::vector<int> free_ports;
  for (const auto& [port, upper] : bundle.upper_at_port) {
    if (!graph.plug({member, port})) free_ports.push_back(port);
  }
  for (int i = 0; i < count; ++i) {
    const int port = count_of(free_ports) == count ? free_ports[i] : 0;
    found.missing_uplinks.push_back({{member, port}, unknown_port});
  }
}

/// In a tree, no cable joins two switches of one tier. Nowhere does one join a switch to itself.
void find_sideways_links(const FabricGraph& graph, bool is_tree, Deviations& found) {
  for (int i = 0; i < count_of(graph.links()); ++i) {
    const Link& link = graph.link(i);
    const int tier = graph.device(link.a.device).tier;
    const bool sideways = tier > 0 && tier == graph.device(link.b.device).tier;
    if (sideways && (is_tree || link.a.device == link.b.device)) {
      found.unexpected_links.push_back(i);
    }
  }
}

}  // namespace

void judge_switch_cables(const Survey& survey, Deviations& found) {
  const std::vector<Bundle> bundles = find_bundles(survey);
  for (const Bundle& bundle : bundles) {
    for (const int member : bundle.members) {
      (bundle.even ? judge_even_member : judge_uneven_member)(survey.graph, bundle, member, found);
    }
  }
  find_absent_switches(survey, bundles, found);
  find_sideways_links(survey.graph, !bundles.empty(), found);
}

}  // namespace joulepod
