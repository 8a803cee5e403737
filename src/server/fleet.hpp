#pragma once

#include <mutex>

#include "node/node.hpp"
#include "server/cluster_settings.hpp"

namespace joulepod {

enum class Health { applied, pending, failed, stale, silent };
inline constexpr std::array<Named<Health>, 5> health_names{{{"applied", Health::applied},
                                                            {"pending", Health::pending},
                                                            {"failed", Health::failed},
                                                            {"stale", Health::stale},
                                                            {"silent", Health::silent}}};
constexpr const auto& names_of(Health /*value*/) { return health_names; }

/// A key for every state, also for those that no node is in.
Json health_counts(const std::map<Health, int>& counts);

/// One node as the server sees it at one moment.
struct SeenNode {
  std::string name;
  std::shared_ptr<const NodePlace> place;
  /// Null until it has reported.
  std::shared_ptr<const NodeReport> report;
  std::optional<Instant> last_seen;
  Health health = Health::silent;
  std::string message;

  [[nodiscard]] bool reporting() const { return health < Health::stale; }
  /// Empty unless it is reporting, and knows every GPU's.
  [[nodiscard]] std::optional<Power> gpu_power() const;
  [[nodiscard]] std::optional<Power> it_power() const;
  [[nodiscard]] int gpus() const { return report ? static_cast<int>(report->gpus.size()) : 0; }
  [[nodiscard]] int busy_gpus() const;
};

/// A silent node that no setting names has left the cluster.
inline constexpr Duration forgotten_after = 7 * units::day;

/// What every node should have and last said that it has, and the agents that wait for news.
class Fleet {
 public:
  using Reply = std::function<void(const NodePolicy&)>;

  explicit Fleet(Duration report_interval) : interval_(report_interval) {}

  /// Answers the agents whose policy changes.
  void adopt(const ClusterSettings& settings);
  /// A node that has reported in the past, and so is missed if it does not.
  void expect(const std::string& node);
  /// `reply` is called now, or with `wait` when the policy changes or the next report is due.
  void take_report(const std::string& node, NodeReport report, bool wait, Reply reply);
  void send_ceiling(const std::string& node, const Ceiling& ceiling);
  /// Answers the agents whose next report is due.
  void tick();

  /// In order of their names.
  [[nodiscard]] std::vector<SeenNode> nodes() const;
  [[nodiscard]] std::optional<SeenNode> node(const std::string& name) const;

  [[nodiscard]] NodePolicy policy_of(const std::string& node) const;

 private:
  struct Entry {
    std::shared_ptr<const NodePlace> place = std::make_shared<NodePlace>();
    std::shared_ptr<const NodeReport> report;
    Ceiling ceiling;
    bool expected = false;
    Instant last_seen;
    /// As an uptime.
    Duration seen_at;
    Reply waiting;
    Duration reply_at;

    /// With the node's own ceiling, unless there is a newer one that it will take.
    [[nodiscard]] NodePolicy policy() const;
    [[nodiscard]] bool has_news() const { return report && report->policy != policy(); }
  };

  [[nodiscard]] SeenNode seen(const std::string& name, const Entry& entry, Duration now) const;
  static void release(Entry& entry);

  Duration interval_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace joulepod
