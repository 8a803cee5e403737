#pragma once

#include "apps/server/fleet.hpp"
#include "apps/server/store.hpp"
#include "operation/budget/node_reader.hpp"
#include "operation/budget/status.hpp"

namespace joulepod {

/// The IT power of some nodes.
struct NodesDraw {
  /// Empty if no node's is known.
  std::optional<Power> known;
  int unknown_nodes = 0;
};

/// Each node's account of caps, kept in step with its reports, the store and its agent.
class NodeAccounts {
 public:
  /// All four must outlive it.
  NodeAccounts(const Catalog& catalog, const BudgetConfig& config, Fleet& fleet, Store& store)
      : catalog_(catalog),
        config_(config),
        fleet_(fleet),
        store_(store),
        reader_(catalog, config) {}

  /// Takes up where the last server left off.
  Result<void> load();
  /// Takes in the reports that have come, and says whether the policy has anything new to work on.
  bool refresh(Duration uptime);
  /// Stores the ceilings, and then sends them. If they cannot be stored, they are sent only where
  /// `lowerings_only`, since the stored bounds then still hold.
  Result<void> send(const std::vector<std::pair<std::size_t, BudgetCaps>>& node_caps,
                    bool lowerings_only);

  /// These three share their indices.
  [[nodiscard]] std::span<const BudgetNode> nodes() const { return nodes_; }
  [[nodiscard]] const SeenNode& seen(std::size_t node) const { return watches_[node].seen; }
  [[nodiscard]] bool overdue(std::size_t node) const { return watches_[node].overdue; }

  /// The nodes of a group, or all of them. A name counts only once its node has reported, or has
  /// watts reserved.
  [[nodiscard]] std::vector<std::size_t> members(const std::optional<std::string>& group) const;
  /// An index past the last node is of one whose power is unknown.
  [[nodiscard]] NodesDraw draw_of(const std::vector<std::size_t>& nodes) const;
  /// Of nodes under an enforced limit.
  [[nodiscard]] std::vector<Alarm> alarms_of(const std::set<std::size_t>& nodes) const;
  /// Of the nodes that are under none.
  [[nodiscard]] std::optional<Alarm> stray_caps(const std::set<std::size_t>& limited) const;
  [[nodiscard]] std::vector<std::string> not_answering(const std::vector<std::size_t>& nodes) const;
  [[nodiscard]] bool any_simulated() const;

  /// The most that any known node can draw.
  [[nodiscard]] Power largest_node() const { return largest_node_; }
  /// The least that caps can bring any of the catalogue's systems to.
  [[nodiscard]] Power smallest_node() const;

 private:
  struct Watch {
    SeenNode seen;
    bool host_known = true;
    /// The uptime since which it owes the server a report.
    std::optional<Duration> awaited_since;
    bool overdue = false;
    bool unsaved = false;
  };

  void follow_fleet(const std::vector<SeenNode>& fleet);
  void index_groups();
  bool take_report(const AgentReport& report, BudgetNode& node, Watch& watch);
  bool follow_silence(const SeenNode& seen, Duration uptime, BudgetNode& node, Watch& watch) const;
  [[nodiscard]] bool is_unmetered_host(std::size_t node) const;
  /// A silent node whose GPUs all report under another name is that node.
  void forget_renamed();
  void distrust_silent_nodes();
  void distrust(CapAccount& account) const;

  const Catalog& catalog_;
  const BudgetConfig& config_;
  Fleet& fleet_;
  Store& store_;
  NodeReader reader_;
  /// Of nodes that the fleet does not list just now.
  std::map<std::string, CapAccount> absent_;
  std::vector<BudgetNode> nodes_;
  std::vector<Watch> watches_;
  std::map<std::string, std::vector<std::size_t>> members_;
  Power largest_node_;
  /// A node holds a ceiling that the stored accounts know nothing of, so they are old.
  bool found_accounts_old_ = false;
};

}  // namespace joulepod
