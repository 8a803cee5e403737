#include <algorithm>
#include <bit>
#include <set>

#include "superpod/fabric/checks/rails.hpp"
#include "superpod/fabric/device_names.hpp"

namespace joulepod {
namespace {

std::vector<std::string> rail_labels(const RailUnit& unit) {
  std::vector<std::string> labels;
  labels.reserve(unit.rails.size());
  for (const UnitRail& rail : unit.rails) labels.push_back(rail.label);
  return labels;
}

/// The position of a missing rail: where the leaves' names skip a number, or else after the last.
int place_of_unlabelled_rail(const FabricGraph& graph, const RailUnit& unit) {
  const auto name = [&](int rail) { return graph.device(unit.rails[rail].leaf).name; };
  const int rails = count_of(unit.rails);
  for (int r = 1; r < rails; ++r) {
    const int further = r + 1 < rails ? r + 1 : r - 2;
    const std::map<int, std::string> beside{{r - 1, name(r - 1)}, {r + 1, name(r)}};
    const int position = further > r ? further + 1 : further;
    if (further >= 0 && name_in_series(beside, position) == name(further)) return r;
  }
  return rails;
}

/// A unit lacks leaves if another unit has the same rails and a few more, or if it has 3 or 7
/// rails, which no system has. A unit with only half of the rails is taken to be of another model.
void add_missing_rails(const FabricGraph& graph, RailUnit& unit,
                       const std::set<std::vector<std::string>>& label_sets) {
  const std::vector<std::string> own = rail_labels(unit);
  for (const std::vector<std::string>& other : label_sets) {
    if (other.size() <= unit.rails.size() || 2 * own.size() <= other.size() ||
        !std::ranges::includes(other, rail_labels(unit), NaturalOrder{})) {
      continue;
    }
    for (std::size_t r = 0; r < other.size(); ++r) {
      if (r < unit.rails.size() && unit.rails[r].label == other[r]) continue;
      unit.rails.insert(unit.rails.begin() + static_cast<int>(r), {-1, other[r]});
    }
  }
  if (unit.rails.size() == own.size() && own.size() > 1 && std::has_single_bit(own.size() + 1)) {
    unit.rails.insert(unit.rails.begin() + place_of_unlabelled_rail(graph, unit), UnitRail{});
  }
}

/// A leaf that has lost most of its hosts was put in no unit, but is not missing. Gives the rail
/// such a leaf, from `unassigned`, which holds them by name.
void assign_spare_leaf(const FabricGraph& graph, RailUnit& unit, int rail,
                       const std::vector<FabricHost>& hosts,
                       std::map<std::string, int>& unassigned) {
  UnitRail& missing = unit.rails[rail];
  std::string name = name_in_series(leaf_names_of(graph, unit), rail).value_or("");
  for (const int h : unit.hosts) {
    for (const HostLink& link : hosts[h].links) {
      const std::string& leaf = graph.device(link.at_switch.device).name;
      if (!unassigned.contains(leaf) || !(missing.label.empty() || missing.label == link.label))
        continue;
      name = leaf;
      missing.label = link.label;
    }
  }
  if (const auto adopted = unassigned.extract(name)) missing.leaf = adopted.mapped();
}

}  // namespace

std::map<int, std::string> leaf_names_of(const FabricGraph& graph, const RailUnit& unit) {
  std::map<int, std::string> names;
  for (int r = 0; r < count_of(unit.rails); ++r) {
    if (unit.rails[r].leaf >= 0) names[r] = graph.device(unit.rails[r].leaf).name;
  }
  return names;
}

void complete_rails(const FabricGraph& graph, std::vector<RailUnit>& units,
                    const std::vector<FabricHost>& hosts) {
  std::map<std::string, int> unassigned;
  for (int i = 0; i < graph.size(); ++i) {
    if (graph.device(i).tier == 1) unassigned[graph.device(i).name] = i;
  }
  std::set<std::vector<std::string>> label_sets;
  for (const RailUnit& unit : units) {
    label_sets.insert(rail_labels(unit));
    for (const UnitRail& rail : unit.rails) unassigned.erase(graph.device(rail.leaf).name);
  }
  for (RailUnit& unit : units) {
    add_missing_rails(graph, unit, label_sets);
    for (int r = 0; r < count_of(unit.rails); ++r) {
      if (unit.rails[r].leaf < 0) assign_spare_leaf(graph, unit, r, hosts, unassigned);
    }
  }
}

}  // namespace joulepod
