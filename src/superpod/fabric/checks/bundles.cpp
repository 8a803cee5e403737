#include "superpod/fabric/checks/bundles.hpp"

#include <algorithm>

#include "superpod/fabric/tiers.hpp"
#include "superpod/fabric/votes.hpp"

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

class BundleFinder {
 public:
  explicit BundleFinder(const Survey& survey)
      : survey_(survey), graph_(survey.graph), counts_(graph_.size()), taken_(graph_.size()) {}

  std::vector<Bundle> run() {
    std::vector<int> seeds;
    for (int i = 0; i < graph_.size(); ++i) {
      if (graph_.device(i).is_switch()) counts_[i] = cable_counts(graph_, i);
      if (!counts_[i].empty()) seeds.push_back(i);
    }
    std::ranges::stable_sort(seeds, std::greater{}, [&](int i) { return counts_[i].size(); });
    std::vector<Bundle> bundles;
    for (const int seed : seeds) {
      if (taken_[seed]) continue;
      Bundle bundle{.tier = graph_.device(seed).tier, .members = gather(seed)};
      learn_pattern(bundle);
      if (bundle.even) std::erase_if(bundle.members, [&](int i) { return is_apart(bundle, i); });
      learn_ports(bundle);
      if (!bundle.members.empty()) bundles.push_back(std::move(bundle));
    }
    return bundles;
  }

 private:
  /// The free switches that have most of their upper switches in common with `seed`.
  std::vector<int> gather(int seed) {
    Votes<int> shared;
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

  void learn_pattern(Bundle& bundle) const {
    std::map<int, Votes<int>> votes;
    Votes<int> sums;
    for (const int member : bundle.members) {
      for (const auto& [upper, count] : counts_[member]) votes[upper].add(count);
      sums.add(sum_of_cables(counts_[member]));
    }
    Votes<int> usual;
    for (const auto& [upper, counts] : votes) usual.add(counts.winner(), counts.total());
    for (const auto& [upper, counts] : votes) {
      // An upper switch that has lost most of its cables still has them from several members.
      const int members = count_of(bundle.members);
      if (2 * counts.total() >= members || counts.total() > 2)
        bundle.cables[upper] = counts.winner();
    }
    const auto conforming = std::ranges::count_if(bundle.members, [&](int member) {
      return cables_beyond(counts_[member], bundle.cables) == 0;
    });
    const int whole = sum_of_cables(bundle.cables);
    bundle.even = 2 * conforming >= count_of(bundle.members) && whole <= most_uplinks(bundle, sums);
    bundle.uplinks = bundle.even ? whole : sums.winner();
  }

  /// If no member has the sum of the usual counts, they were never meant to have it. In a small
  /// bundle, though, each may have lost a cable.
  static int most_uplinks(const Bundle& bundle, const Votes<int>& sums) {
    return sums.counts().rbegin()->first + (count_of(bundle.members) <= 4 ? 1 : 0);
  }

  /// A service leaf or spine hangs from the same switches in a way of its own.
  [[nodiscard]] bool is_apart(const Bundle& bundle, int member) const {
    const int extra = cables_beyond(counts_[member], bundle.cables);
    const int lacking = cables_beyond(bundle.cables, counts_[member]);
    if (graph_.device(member).unit >= 0) return false;
    if (extra == 0 && (bundle.tier > 1 || survey_.main_leaf[member])) return false;
    return 2 * (extra + lacking) > bundle.uplinks && extra + lacking > 2;
  }

  void learn_ports(Bundle& bundle) const {
    std::map<int, Votes<int>> votes;
    for (const int member : bundle.members) {
      for (const Plug& plug : graph_.plugs(member)) {
        if (leads_up(graph_, member, plug)) votes[plug.port].add(plug.peer.device);
      }
    }
    for (const auto& [port, uppers] : votes) {
      if (2 * uppers.total() >= count_of(bundle.members) || uppers.total() > 2) {
        bundle.upper_at_port[port] = uppers.winner();
      }
    }
  }

  const Survey& survey_;
  const FabricGraph& graph_;
  std::vector<CableCounts> counts_;
  std::vector<bool> taken_;
};

}  // namespace

std::vector<Bundle> find_bundles(const Survey& survey) { return BundleFinder(survey).run(); }

}  // namespace joulepod
