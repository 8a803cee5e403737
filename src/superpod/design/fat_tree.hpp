#pragma once

#include <vector>

#include "superpod/design/blueprint.hpp"

// The size of a rail-optimised fat tree. A cell is one leaf on each rail, with the nodes that share
// them: a scalable unit, or one rack of it where a rack is an NVLink domain.
namespace joulepod {

/// A set of spines, and the leaves that have the same number of cables to each of them.
struct SpineGroup {
  int first_cell = 0;
  int cells = 0;
  int first_rail = 0;
  int rails = 0;
  int spines = 0;
  /// Of each spine. 0 in two tiers.
  int uplinks = 0;
};

struct FatTree {
  int nodes = 0;
  int units = 0;
  int rails = 0;
  int cells = 0;
  int nodes_per_cell = 0;
  int leaf_uplinks = 0;
  std::vector<SpineGroup> groups;
  int cores = 0;
  /// 0 where the nodes leave UFM no port.
  int ufm_links = 0;
  /// Whether UFM takes the ports of a node that is left out, because the leaves have no spare ones.
  bool ufm_in_node_ports = false;

  [[nodiscard]] int tiers() const { return cores > 0 ? 3 : 2; }
  [[nodiscard]] int leaves() const { return cells * rails; }
  [[nodiscard]] int spines() const;
  [[nodiscard]] int switches() const { return leaves() + spines() + cores; }
  /// As NVIDIA's tables count them: with UFM's, where those take a node's place.
  [[nodiscard]] int node_leaf_cables() const {
    return nodes * rails + (ufm_in_node_ports ? ufm_links : 0);
  }
  [[nodiscard]] int leaf_spine_cables() const { return leaves() * leaf_uplinks; }
  [[nodiscard]] int spine_core_cables() const;
};

/// The fewest spines that have `ports` ports between them, at `ports_each`, and among which a
/// leaf's uplinks divide evenly.
int spines_for(int ports, int ports_each, int leaf_uplinks);

/// Fails where three tiers of this switch cannot hold the nodes.
Result<FatTree> size_fat_tree(const Blueprint& blueprint, int nodes, double oversubscription);

}  // namespace joulepod
