#include <algorithm>

#include "superpod/fabric/checks/pattern.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/tiers.hpp"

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

/// A switch's uplinks lead to the same port numbers on each of its upper switches.
std::vector<int> usual_remote_ports(const UplinksBySwitch& uplinks, const SwitchGroup& group) {
  Histogram<int> usage;
  int uppers = 0;
  for (const auto& [upper, plugs] : uplinks) {
    const auto usual = group.cables.find(upper);
    if (usual == group.cables.end() || count_of(plugs) > usual->second) continue;
    ++uppers;
    for (const Plug& plug : plugs) usage.add(plug.peer.number);
  }
  std::vector<int> ports;
  for (const auto& [port, count] : usage.counts()) {
    if (2 * count >= uppers) ports.push_back(port);
  }
  return ports;
}

/// The cables that `member` lacks to `upper`, with the ports that the pattern gives them.
std::vector<MissingUplink> missing_cables(const FabricGraph& graph, const SwitchGroup& group,
                                          int member, int upper, int count,
                                          const std::vector<int>& remote_ports) {
  const auto joins = [&](Port port, int device) {
    const auto plug = graph.plug(port);
    return plug && plug->peer.device == device;
  };
  std::vector<int> lower_ports;
  std::vector<int> upper_ports;
  for (const auto& [port, usual] : group.upper_at_port) {
    if (usual == upper && !joins({member, port}, upper)) lower_ports.push_back(port);
  }
  for (const int port : remote_ports) {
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
std::vector<Plug> surplus_plugs(const UplinksBySwitch& uplinks, const SwitchGroup& group) {
  std::vector<Plug> surplus;
  for (auto [upper, plugs] : uplinks) {
    const auto usual = group.cables.find(upper);
    const int kept = usual == group.cables.end() ? 0 : usual->second;
    if (count_of(plugs) <= kept) continue;
    std::stable_partition(plugs.begin(), plugs.end(), [&](const Plug& plug) {
      const auto at_port = group.upper_at_port.find(plug.port);
      return at_port != group.upper_at_port.end() && at_port->second == plug.peer.device;
    });
    surplus.insert(surplus.end(), plugs.begin() + kept, plugs.end());
  }
  return surplus;
}

void check_uniform_member(const FabricGraph& graph, const SwitchGroup& group, int member,
                          Deviations& found) {
  const UplinksBySwitch uplinks = uplinks_by_switch(graph, member);
  std::vector<MissingUplink> lacking;
  for (const auto& [upper, usual] : group.cables) {
    const auto own = uplinks.find(upper);
    const int count = usual - (own == uplinks.end() ? 0 : count_of(own->second));
    if (count <= 0) continue;
    const auto cables =
        missing_cables(graph, group, member, upper, count, usual_remote_ports(uplinks, group));
    lacking.insert(lacking.end(), cables.begin(), cables.end());
  }
  // One cable too few to one switch and one too many to another are a single miscabled link.
  for (const Plug& plug : surplus_plugs(uplinks, group)) {
    if (lacking.empty()) {
      found.unexpected_links.push_back(plug.link);
      continue;
    }
    auto meant = std::ranges::find(lacking, Port{member, plug.port}, &MissingUplink::lower);
    if (meant == lacking.end()) meant = lacking.begin();
    found.miscabled.push_back({{member, plug.port}, plug.peer, meant->upper});
    lacking.erase(meant);
  }
  found.missing_uplinks.insert(found.missing_uplinks.end(), lacking.begin(), lacking.end());
}

void check_uplink_total(const FabricGraph& graph, const SwitchGroup& group, int member,
                        Deviations& found) {
  const auto uplinks = std::ranges::count_if(
      graph.plugs(member), [&](const Plug& plug) { return leads_up(graph, member, plug); });
  const int count = group.uplinks - static_cast<int>(uplinks);
  std::vector<int> free_ports;
  for (const auto& [port, upper] : group.upper_at_port) {
    if (!graph.plug({member, port})) free_ports.push_back(port);
  }
  for (int i = 0; i < count; ++i) {
    const int port = count_of(free_ports) == count ? free_ports[i] : 0;
    found.missing_uplinks.push_back({{member, port}, unknown_port});
  }
}

/// Finds cables within one tier of a tree, and in any fabric those from a switch to itself.
void find_same_tier_links(const FabricGraph& graph, bool is_tree, Deviations& found) {
  for (int i = 0; i < count_of(graph.links()); ++i) {
    const Link& link = graph.link(i);
    const int tier = graph.device(link.a.device).tier;
    const bool same_tier = tier > 0 && tier == graph.device(link.b.device).tier;
    if (same_tier && (is_tree || link.a.device == link.b.device)) {
      found.unexpected_links.push_back(i);
    }
  }
}

}  // namespace

void check_switch_cables(const FabricTopology& topology, Deviations& found) {
  const std::vector<SwitchGroup> groups = group_switches(topology);
  for (const SwitchGroup& group : groups) {
    for (const int member : group.members) {
      if (group.uniform) {
        check_uniform_member(topology.graph, group, member, found);
      } else {
        check_uplink_total(topology.graph, group, member, found);
      }
    }
  }
  find_missing_switches(topology, groups, found);
  find_same_tier_links(topology.graph, !groups.empty(), found);
}

}  // namespace joulepod
