#include <algorithm>
#include <bit>
#include <set>

#include "superpod/fabric/checks/rails.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/votes.hpp"

namespace joulepod {
namespace {

std::vector<std::string> rail_labels(const RailUnit& unit) {
  std::vector<std::string> labels;
  labels.reserve(unit.rails.size());
  for (const UnitRail& rail : unit.rails) labels.push_back(rail.label);
  return labels;
}

/// Where the leaves' names skip a number, or else after the last.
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

/// A unit lacks leaves if another has its rails and a few more. Alone, it lacks one if it has 3 or
/// 7 rails: no system is built so. One with half of the rails is taken for other hardware.
void add_absent_rails(const FabricGraph& graph, RailUnit& unit,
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

/// A leaf that has lost most of its hosts joined no unit, but it is not missing. `idle` holds the
/// leaves of no unit by their names.
void adopt_idle_leaf(const FabricGraph& graph, RailUnit& unit, int rail,
                     const std::vector<FabricHost>& hosts, std::map<std::string, int>& idle) {
  UnitRail& absent = unit.rails[rail];
  std::string name = name_in_series(leaf_names_of(graph, unit), rail).value_or("");
  for (const int h : unit.hosts) {
    for (const HostLink& link : hosts[h].links) {
      const std::string& leaf = graph.device(link.at_switch.device).name;
      if (!idle.contains(leaf) || !(absent.label.empty() || absent.label == link.label)) continue;
      name = leaf;
      absent.label = link.label;
    }
  }
  if (const auto adopted = idle.extract(name)) absent.leaf = adopted.mapped();
}

}  // namespace

std::map<int, std::string> leaf_names_of(const FabricGraph& graph, const RailUnit& unit) {
  std::map<int, std::string> names;
  for (int r = 0; r < count_of(unit.rails); ++r) {
    if (unit.rails[r].leaf >= 0) names[r] = graph.device(unit.rails[r].leaf).name;
  }
  return names;
}

void fill_rail_gaps(const FabricGraph& graph, std::vector<RailUnit>& units,
                    const std::vector<FabricHost>& hosts) {
  std::map<std::string, int> idle;
  for (int i = 0; i < graph.size(); ++i) {
    if (graph.device(i).tier == 1) idle[graph.device(i).name] = i;
  }
  std::set<std::vector<std::string>> label_sets;
  for (const RailUnit& unit : units) {
    label_sets.insert(rail_labels(unit));
    for (const UnitRail& rail : unit.rails) idle.erase(graph.device(rail.leaf).name);
  }
  for (RailUnit& unit : units) {
    add_absent_rails(graph, unit, label_sets);
    for (int r = 0; r < count_of(unit.rails); ++r) {
      if (unit.rails[r].leaf < 0) adopt_idle_leaf(graph, unit, r, hosts, idle);
    }
  }
}

}  // namespace joulepod
