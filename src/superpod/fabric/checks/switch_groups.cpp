#include <algorithm>

#include "superpod/fabric/checks/pattern.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/tiers.hpp"

namespace joulepod {
namespace {

/// For each upper switch, a member's cables to it.
using CableCounts = std::map<int, int>;

CableCounts cable_counts(const FabricGraph& graph, int device) {
  CableCounts counts;
  for (const Plug& plug : graph.plugs(device)) {
    if (leads_up(graph, device, plug)) ++counts[plug.peer.device];
  }
  return counts;
}

int sum_of_cables(const CableCounts& counts) {
  int sum = 0;
  for (const auto& [upper, count] : counts) sum += count;
  return sum;
}

int cables_beyond(const CableCounts& counts, const CableCounts& pattern) {
  int beyond = 0;
  for (const auto& [upper, count] : counts) {
    const auto usual = pattern.find(upper);
    beyond += std::max(0, count - (usual == pattern.end() ? 0 : usual->second));
  }
  return beyond;
}

class SwitchGrouper {
 public:
  explicit SwitchGrouper(const FabricTopology& topology)
      : topology_(topology),
        graph_(topology.graph),
        counts_(graph_.size()),
        taken_(graph_.size()) {}

  std::vector<SwitchGroup> run() {
    std::vector<int> seeds;
    for (int i = 0; i < graph_.size(); ++i) {
      if (graph_.device(i).is_switch()) counts_[i] = cable_counts(graph_, i);
      if (!counts_[i].empty()) seeds.push_back(i);
    }
    std::ranges::stable_sort(seeds, std::greater{}, [&](int i) { return counts_[i].size(); });
    std::vector<SwitchGroup> groups;
    for (const int seed : seeds) {
      if (taken_[seed]) continue;
      SwitchGroup group{.tier = graph_.device(seed).tier, .members = gather(seed)};
      infer_cables(group);
      if (group.uniform) std::erase_if(group.members, [&](int i) { return is_outlier(group, i); });
      infer_ports(group);
      if (!group.members.empty()) groups.push_back(std::move(group));
    }
    return groups;
  }

 private:
  /// Takes the ungrouped switches that have most of their upper switches in common with `seed`.
  std::vector<int> gather(int seed) {
    Histogram<int> shared;
    for (const auto& [upper, count] : counts_[seed]) {
      for (const int other : neighbour_switches(graph_, upper)) {
        if (counts_[other].contains(upper)) shared.add(other);
      }
    }
    std::vector<int> members;
    for (const auto& [other, count] : shared.counts()) {
      if (taken_[other] || 2 * count <= count_of(counts_[other])) continue;
      taken_[other] = true;
      members.push_back(other);
    }
    return members;
  }

  void infer_cables(SwitchGroup& group) const {
    std::map<int, Histogram<int>> usage;
    Histogram<int> sums;
    for (const int member : group.members) {
      for (const auto& [upper, count] : counts_[member]) usage[upper].add(count);
      sums.add(sum_of_cables(counts_[member]));
    }
    for (const auto& [upper, counts] : usage) {
      // An upper switch that has lost most of its cables still has them from several members.
      const int members = count_of(group.members);
      if (2 * counts.total() >= members || counts.total() > 2) group.cables[upper] = counts.mode();
    }
    const auto conforming = std::ranges::count_if(group.members, [&](int member) {
      return cables_beyond(counts_[member], group.cables) == 0;
    });
    const int whole = sum_of_cables(group.cables);
    group.uniform = 2 * conforming >= count_of(group.members) && whole <= most_uplinks(group, sums);
    group.uplinks = group.uniform ? whole : sums.mode();
  }

  /// The most uplinks that the pattern may ask for: as many as the best-connected member has, or
  /// one more in a small group, where every member may have lost a cable.
  static int most_uplinks(const SwitchGroup& group, const Histogram<int>& sums) {
    return sums.counts().rbegin()->first + (count_of(group.members) <= 4 ? 1 : 0);
  }

  /// Whether a switch is cabled too differently to be a member, as a management leaf is.
  [[nodiscard]] bool is_outlier(const SwitchGroup& group, int member) const {
    const int extra = cables_beyond(counts_[member], group.cables);
    const int lacking = cables_beyond(group.cables, counts_[member]);
    if (graph_.device(member).unit >= 0) return false;
    if (extra == 0 && (group.tier > 1 || topology_.compute_leaf[member])) return false;
    return 2 * (extra + lacking) > group.uplinks && extra + lacking > 2;
  }

  void infer_ports(SwitchGroup& group) const {
    std::map<int, Histogram<int>> usage;
    for (const int member : group.members) {
      for (const Plug& plug : graph_.plugs(member)) {
        if (leads_up(graph_, member, plug)) usage[plug.port].add(plug.peer.device);
      }
    }
    for (const auto& [port, uppers] : usage) {
      if (2 * uppers.total() >= count_of(group.members) || uppers.total() > 2) {
        group.upper_at_port[port] = uppers.mode();
      }
    }
  }

  const FabricTopology& topology_;
  const FabricGraph& graph_;
  std::vector<CableCounts> counts_;
  std::vector<bool> taken_;
};

}  // namespace

std::vector<SwitchGroup> group_switches(const FabricTopology& topology) {
  return SwitchGrouper(topology).run();
}

}  // namespace joulepod
