#include "apps/demo/simulated_fabric.hpp"

#include "superpod/design/compute_fabric.hpp"

namespace joulepod {
namespace {

/// In a design, the hosts' links come first, by host and rail, and the last leaf's uplinks come
/// last.
FabricGraph with_faults(const FabricGraph& design, const SystemSpec& system) {
  const int unit_links = system.nodes_per_unit * system.gpus_per_node;
  const int narrow = unit_links / 2 + 3;
  const int swapped = 2 * unit_links + 5 * system.gpus_per_node;
  std::vector<Link> links = design.links();
  links.at(narrow).rate.lanes = 2;
  std::swap(links.at(swapped).b, links.at(swapped + 1).b);
  links.resize(links.size() - 2);

  FabricGraph built;
  for (const Device& device : design.devices()) built.add(device);
  for (const Link& link : links) built.connect(link.a, link.b, link.rate);
  return built;
}

std::string dump_record(const FabricGraph& graph, int index) {
  const auto id = [&](int device) {
    return fmt::format("\"{}-{:016x}\"", graph.device(device).is_switch() ? 'S' : 'H', device + 1);
  };
  const Device& device = graph.device(index);
  std::string text = fmt::format("{}\t{} {}\t\t# \"{}\"\n", device.is_switch() ? "Switch" : "Ca",
                                 device.ports, id(index), device.name);
  for (const Plug& plug : graph.plugs(index)) {
    text += fmt::format("[{}]\t{}[{}]\t\t# \"{}\" lid {} {}\n", plug.port, id(plug.peer.device),
                        plug.peer.number, graph.device(plug.peer.device).name, plug.peer.device + 1,
                        to_text(graph.link(plug.link).rate));
  }
  return text + '\n';
}

}  // namespace

Result<std::string> simulated_fabric_dump(const SystemSpec& system,
                                          const std::vector<std::string>& hosts) {
  const Blueprint blueprint = TRY(blueprint_for(system));
  const FatTree tree = TRY(size_fat_tree(blueprint, static_cast<int>(hosts.size()), 1));
  const FabricGraph graph = with_faults(wire_fat_tree(tree, blueprint, hosts), system);
  std::string text = "# Topology file: simulated\n\n";
  for (int index = 0; index < graph.size(); ++index) text += dump_record(graph, index);
  return text;
}

}  // namespace joulepod
