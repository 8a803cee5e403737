#include "superpod/fabric/tiers.hpp"

#include <algorithm>

#include "superpod/fabric/histogram.hpp"

namespace joulepod {
namespace {

constexpr int core_tier = 3;

class TierFinder {
 public:
  explicit TierFinder(FabricGraph& graph)
      : graph_(graph), neighbours_(graph.size()), leaf_(graph.size()) {
    for (int i = 0; i < graph.size(); ++i) {
      if (!graph.device(i).is_switch()) continue;
      switches_.push_back(i);
      neighbours_[i] = neighbour_switches(graph, i);
    }
  }

  void run() {
    find_busy_leaves();
    assign_by_distance();
    // The second round finds the empty leaves beside those that the first one found.
    for (int round = 0; round < 2; ++round) {
      for (const int device : switches_)
        leaf_[device] = leaf_[device] || is_leaf_with_few_hosts(device);
      assign_by_distance();
    }
    for (const int device : switches_) tier(device) = std::max(tier(device), 1);
  }

 private:
  int& tier(int device) { return graph_.device(device).tier; }

  /// The first leaves are the switches with a quarter of the usual number of adapters, or more.
  void find_busy_leaves() {
    Histogram<int> loads;
    for (const int device : switches_) {
      const int adapters = adapters_on(graph_, device);
      loads.add(adapters, adapters);
    }
    const int least = std::max(1, (loads.mode() + 3) / 4);
    for (const int device : switches_) leaf_[device] = adapters_on(graph_, device) >= least;
    std::vector<int> hubs;
    for (const int device : switches_) {
      if (leaf_[device] && joins_busier_switches(device)) hubs.push_back(device);
    }
    for (const int device : hubs) leaf_[device] = false;
  }

  /// A spine may have a few hosts, but its neighbours have more.
  bool joins_busier_switches(int device) {
    const int own = adapters_on(graph_, device);
    const auto busier = [&](int other) { return leaf_[other] && adapters_on(graph_, other) > own; };
    return std::ranges::count_if(neighbours_[device], busier) > std::max(own, 1);
  }

  /// A tier is one more than the distance to the nearest leaf; 0 if there is none.
  void assign_by_distance() {
    std::vector<int> queue;
    for (const int device : switches_) {
      tier(device) = leaf_[device] ? 1 : 0;
      if (leaf_[device]) queue.push_back(device);
    }
    for (std::size_t i = 0; i < queue.size(); ++i) {
      const int from = queue[i];
      for (const int next : neighbours_[from]) {
        if (tier(next) != 0) continue;
        tier(next) = tier(from) + 1;
        queue.push_back(next);
      }
    }
  }

  bool is_leaf_with_few_hosts(int device) {
    const int adapters = adapters_on(graph_, device);
    if (adapters > 0 && (tier(device) == 0 || adapters >= count_of(neighbours_[device])))
      return true;
    // A switch this far from every known leaf is a leaf on the other side of the core.
    if (tier(device) > core_tier + 1) return true;
    return tier(device) == core_tier && shares_spines_with_a_leaf(device);
  }

  /// The spines of a core switch serve different leaves; those of an empty leaf serve the same.
  bool shares_spines_with_a_leaf(int device) {
    const std::vector<int>& spines = neighbours_[device];
    const auto first = std::ranges::find_if(spines, [&](int spine) { return tier(spine) == 2; });
    return std::ranges::any_of(neighbours_[*first], [&](int other) {
      if (tier(other) != 1) return false;
      const auto shared = std::ranges::count_if(
          spines, [&](int spine) { return std::ranges::binary_search(neighbours_[other], spine); });
      return 2 * shared > count_of(spines);
    });
  }

  FabricGraph& graph_;
  std::vector<int> switches_;
  std::vector<std::vector<int>> neighbours_;
  std::vector<bool> leaf_;
};

}  // namespace

void assign_tiers(FabricGraph& graph) { TierFinder(graph).run(); }

std::vector<int> neighbour_switches(const FabricGraph& graph, int device) {
  std::vector<int> found;
  for (const Plug& plug : graph.plugs(device)) {
    const int peer = plug.peer.device;
    if (peer != device && graph.device(peer).is_switch()) found.push_back(peer);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

int adapters_on(const FabricGraph& graph, int device) {
  return static_cast<int>(std::ranges::count_if(graph.plugs(device), [&](const Plug& plug) {
    return graph.device(plug.peer.device).kind == DeviceKind::adapter;
  }));
}

}  // namespace joulepod
