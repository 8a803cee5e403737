#pragma once

#include "budget/node_reader.hpp"
#include "budget/status.hpp"
#include "server/fleet.hpp"
#include "server/store.hpp"

namespace joulepod {

/// Each node's account of caps, kept in step with its reports, the store and its agent.
class NodeAccounts {
 public:
  /// All four must outlive it.
  NodeAccounts(const Catalog& catalog, const BudgetConfig& config, Fleet& fleet, Store& store)
      : config_(config), fleet_(fleet), store_(store), reader_(catalog, config) {}

  /// Takes up where the last server left off.
  Result<void> load();
  /// Takes in the reports that have come, and says whether the policy has anything new to work on.
  bool refresh();
  /// Stores the ceilings, and then sends them. If they cannot be stored, they are sent only where
  /// `lowerings_only`, since the stored bounds then still hold.
  Result<void> send(const std::vector<std::pair<std::size_t, Ceiling>>& ceilings,
                    bool lowerings_only);

  /// These three share their indices.
  [[nodiscard]] std::span<const BudgetNode> nodes() const { return nodes_; }
  [[nodiscard]] const SeenNode& seen(std::size_t node) const { return watches_[node].seen; }
  [[nodiscard]] bool overdue(std::size_t node) const { return watches_[node].overdue; }

  /// The nodes of a group, or all of them.
  [[nodiscard]] std::vector<std::size_t> members(const std::optional<std::string>& group) const;
  /// Of nodes under an enforced limit.
  [[nodiscard]] std::vector<Alarm> alarms_of(const std::set<std::size_t>& nodes) const;

 private:
  struct Watch {
    SeenNode seen;
    bool host_known = true;
    /// As an uptime.
    std::optional<Duration> lowering_since;
    bool overdue = false;
    bool unsaved = false;
  };

  void follow_fleet(const std::vector<SeenNode>& fleet);
  void index_groups();
  [[nodiscard]] bool has_unknown_gpus(std::size_t node) const;
  bool take_in(SeenNode seen, BudgetNode& node, Watch& watch);

  const BudgetConfig& config_;
  Fleet& fleet_;
  Store& store_;
  NodeReader reader_;
  /// Of nodes that the fleet does not list just now.
  std::map<std::string, CapAccount> absent_;
  std::vector<BudgetNode> nodes_;
  std::vector<Watch> watches_;
  std::map<std::string, std::vector<std::size_t>> members_;
  /// The most that any node can draw. One whose GPUs are unknown counts as that.
  Power largest_node_;
};

}  // namespace joulepod
