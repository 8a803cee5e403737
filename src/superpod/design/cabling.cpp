#include "superpod/design/cabling.hpp"

#include <set>

namespace joulepod {
namespace {

/// For each device of the graph, the index of its rack.
std::vector<int> racks_of_devices(const FatTree& tree, const FloorPlan& floor) {
  std::vector<int> racks;
  for (const int rack : floor.rack_of.at(RackRole::node))
    racks.insert(racks.end(), tree.rails, rack);
  for (const RackRole role : {RackRole::leaf, RackRole::spine, RackRole::core}) {
    const auto found = floor.rack_of.find(role);
    if (found != floor.rack_of.end())
      racks.insert(racks.end(), found->second.begin(), found->second.end());
  }
  for (int link = 0; link < tree.ufm_links; ++link)
    racks.push_back(floor.rack_of.at(RackRole::ufm).at(link / 2));
  return racks;
}

Length stock_length(const FloorRules& rules, Length path) {
  const auto stock = std::ranges::lower_bound(rules.cable_lengths, path);
  return stock == rules.cable_lengths.end() ? path : *stock;
}

/// A port's transceiver cage, as a device and a number. A node's first adapter represents the node.
std::pair<int, int> cage_of(const Blueprint& blueprint, const Device& device, Port port) {
  if (device.is_switch()) return {port.device, (port.number - 1) / blueprint.switch_links_per_cage};
  if (device.rail < 0) return {port.device, 0};
  return {port.device - device.rail, device.rail / blueprint.node_links_per_cage};
}

}  // namespace

Cabling lay_cables(const Blueprint& blueprint, const FatTree& tree, const FabricGraph& graph,
                   const FloorPlan& floor, Warnings& warnings) {
  const std::vector<int> racks = racks_of_devices(tree, floor);
  const std::vector<Reach>& reaches = blueprint.reaches;
  Cabling cabling;
  std::set<std::pair<std::pair<int, int>, Medium>> fitted;
  int out_of_reach = 0;
  for (const Link& link : graph.links()) {
    const PodRack& from = floor.racks[racks[link.a.device]];
    const PodRack& to = floor.racks[racks[link.b.device]];
    const Length length =
        stock_length(blueprint.floor, cable_path(floor, blueprint.floor, from, to));
    const auto reach = std::ranges::lower_bound(reaches, length, {}, &Reach::longest);
    if (reach == reaches.end()) ++out_of_reach;
    const Medium medium = reach == reaches.end() ? reaches.back().medium : reach->medium;
    cabling.routes.push_back({from.name, to.name, length, name_in(medium_names, medium)});
    if (is_optical(medium)) ++cabling.optical_links;

    CableOrder& order = cabling.orders[medium];
    ++order.cables;
    ++order.lengths[length];
    if (!needs_transceivers(medium)) continue;
    for (const Port end : {link.a, link.b}) {
      const Device& device = graph.device(end.device);
      const bool is_new = fitted.emplace(cage_of(blueprint, device, end), medium).second;
      if (is_new && device.is_switch()) ++order.switch_transceivers;
      if (is_new && !device.is_switch()) ++order.host_transceivers;
    }
  }
  if (out_of_reach > 0) {
    warnings.push_back(fmt::format(
        "{} cables are longer than the {:.0f} m that this fabric's cables reach; denser racks "
        "(--rack-power) would shorten them",
        out_of_reach, reaches.back().longest / units::m));
  }
  return cabling;
}

}  // namespace joulepod
