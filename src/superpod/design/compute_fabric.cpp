#include "superpod/design/compute_fabric.hpp"

namespace joulepod {
namespace {

/// Padded, so that names sort in the order of their numbers.
std::string numbered(std::string_view stem, int index, int count, std::size_t least_digits) {
  return fmt::format("{}{:0{}}", stem, index + 1,
                     std::max(least_digits, std::to_string(count).size()));
}

/// Parallel cables from a spine to one core: the fewest with which the spines of a group share the
/// cores out evenly, or else the fewest that give every core of a spine the same number.
int cables_per_core(const FatTree& tree, int ports) {
  for (const bool evenly : {true, false}) {
    for (int cables = 1; cables <= ports; ++cables) {
      const auto suits = [&](const SpineGroup& group) {
        const int reached = group.uplinks / cables;
        return group.uplinks % cables == 0 && reached <= tree.cores &&
               group.spines * reached >= tree.cores && (!evenly || tree.cores % reached == 0);
      };
      if (ports % cables == 0 && std::ranges::all_of(tree.groups, suits)) return cables;
    }
  }
  return 1;
}

class Wiring {
 public:
  Wiring(const FatTree& tree, const Blueprint& blueprint)
      : tree_(tree),
        blueprint_(blueprint),
        ports_(blueprint.fabric_switch.ports),
        rate_(four_lanes_for(blueprint.system.nic)),
        first_leaf_(tree.nodes * tree.rails),
        first_spine_(first_leaf_ + tree.leaves()),
        first_core_(first_spine_ + tree.spines()) {}

  FabricGraph wire(const std::vector<std::string>& hosts) {
    for (int node = 0; node < tree_.nodes; ++node) {
      for (int rail = 0; rail < tree_.rails; ++rail)
        add_adapter(hosts[node], blueprint_.adapters[rail], rail, node / tree_.nodes_per_cell);
    }
    add_switches("leaf", 1, tree_.leaves());
    add_switches("spine", 2, tree_.spines());
    add_switches("core", 3, tree_.cores);
    wire_nodes();
    wire_ufm();
    wire_leaves();
    if (tree_.cores > 0) wire_spines();
    return std::move(graph_);
  }

 private:
  int add_adapter(const std::string& host, const std::string& adapter, int rail, int cell) {
    return graph_.add({.kind = DeviceKind::adapter,
                       .name = host + ' ' + adapter,
                       .host = host,
                       .adapter = adapter,
                       .ports = 1,
                       .rail = rail,
                       .unit = cell});
  }

  void add_switches(std::string_view stem, int tier, int count) {
    for (int i = 0; i < count; ++i) {
      graph_.add({.name = numbered(stem, i, count, 2),
                  .ports = ports_,
                  .tier = tier,
                  .rail = tier == 1 ? i % tree_.rails : -1,
                  .unit = tier == 1 ? i / tree_.rails : -1});
    }
  }

  [[nodiscard]] int leaf(int cell, int rail) const {
    return first_leaf_ + cell * tree_.rails + rail;
  }

  void wire_nodes() {
    for (int adapter = 0; adapter < first_leaf_; ++adapter) {
      const int node = adapter / tree_.rails;
      const int to = leaf(node / tree_.nodes_per_cell, adapter % tree_.rails);
      graph_.connect({adapter, 1}, {to, node % tree_.nodes_per_cell + 1}, rate_);
    }
  }

  /// Two appliances, each on two leaves.
  void wire_ufm() {
    const int cell = tree_.ufm_in_node_ports ? tree_.cells - 1 : 0;
    const int port = tree_.nodes_per_cell + (tree_.ufm_in_node_ports ? 0 : 1);
    for (int link = 0; link < tree_.ufm_links; ++link) {
      const int adapter =
          add_adapter(fmt::format("ufm{}", link / 2 + 1), fmt::format("mlx5_{}", link % 2), -1, -1);
      graph_.connect({adapter, 1}, {leaf(cell, link), port}, rate_);
    }
  }

  void wire_leaves() {
    const int first_uplink = ports_ - tree_.leaf_uplinks + 1;
    int first_spine = first_spine_;
    for (const SpineGroup& group : tree_.groups) {
      const int parallel = tree_.leaf_uplinks / group.spines;
      for (int i = 0; i < group.cells * group.rails; ++i) {
        const int from =
            leaf(group.first_cell + i / group.rails, group.first_rail + i % group.rails);
        for (int uplink = 0; uplink < tree_.leaf_uplinks; ++uplink) {
          graph_.connect({from, first_uplink + uplink},
                         {first_spine + uplink / parallel, i * parallel + uplink % parallel + 1},
                         rate_);
        }
      }
      first_spine += group.spines;
    }
  }

  /// Assigns the uplinks to the cores round robin, which fills them evenly.
  void wire_spines() {
    const int parallel = cables_per_core(tree_, ports_);
    int first_spine = first_spine_;
    int cable = 0;
    for (const SpineGroup& group : tree_.groups) {
      for (int spine = first_spine; spine < first_spine + group.spines; ++spine) {
        for (int uplink = 0; uplink < group.uplinks; ++uplink) {
          const int trunk = cable / parallel;
          const int core_port = trunk / tree_.cores * parallel + cable % parallel + 1;
          graph_.connect({spine, ports_ / 2 + uplink + 1},
                         {first_core_ + trunk % tree_.cores, core_port}, rate_);
          ++cable;
        }
      }
      first_spine += group.spines;
    }
  }

  const FatTree& tree_;
  const Blueprint& blueprint_;
  int ports_;
  LinkRate rate_;
  int first_leaf_;
  int first_spine_;
  int first_core_;
  FabricGraph graph_;
};

}  // namespace

std::vector<std::string> numbered_hosts(int nodes) {
  std::vector<std::string> hosts;
  hosts.reserve(nodes);
  for (int node = 0; node < nodes; ++node) hosts.push_back(numbered("node", node, nodes, 3));
  return hosts;
}

FabricGraph wire_fat_tree(const FatTree& tree, const Blueprint& blueprint,
                          const std::vector<std::string>& hosts) {
  return Wiring(tree, blueprint).wire(hosts);
}

Result<FabricGraph> designed_fabric(const Cluster& cluster) {
  const Blueprint blueprint = TRY(blueprint_for(cluster.system));
  const FatTree tree = TRY(size_fat_tree(blueprint, cluster.nodes, cluster.oversubscription));
  return wire_fat_tree(tree, blueprint, numbered_hosts(cluster.nodes));
}

}  // namespace joulepod
