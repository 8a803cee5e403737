#pragma once

#include "apps/server/fleet.hpp"
#include "operation/ledger/receipt.hpp"
#include "operation/schedulers/scheduler.hpp"

namespace joulepod {

/// The jobs that reporting nodes have now.
LiveUsage live_usage_in(const Fleet& fleet);

/// Adds to the ledger's attempts what the meters do not know. Their scheduler gives their names,
/// states and array ids, and the nodes' reports show that a stay has begun or has been lost.
class JobFollower {
 public:
  /// `fleet` and `schedulers` must outlive it.
  JobFollower(std::string ledger_file, const Fleet& fleet, const Schedulers& schedulers)
      : ledger_file_(std::move(ledger_file)), fleet_(fleet), schedulers_(schedulers) {}

  /// Call it about every second, from one thread. Returns the attempts that are newly over, and
  /// whose nodes have had time to report.
  std::vector<Attempt> follow();

 private:
  /// Times are uptimes.
  struct Progress {
    bool is_named = false;
    bool is_on_a_node = true;
    Duration next_ask;
    Duration ask_pause;
    /// By stay: since when its node has reported without it.
    std::map<std::int64_t, Duration> missing_since;
    std::optional<Duration> over_since;
  };
  using Nodes = std::map<std::string, const SeenNode*>;

  Result<std::vector<Attempt>> follow_attempts();
  Result<void> record_new_stays(const std::vector<SeenNode>& fleet);
  static void follow_stays(const Attempt& attempt, const Nodes& nodes, Progress& progress,
                           AttemptUpdate& update);
  void ask_scheduler(SchedulerKind kind, std::vector<Attempt>& attempts,
                     std::vector<AttemptUpdate>& updates);
  [[nodiscard]] bool is_schedulers_job(const Attempt& attempt) const;
  void settle(const Attempt& attempt, Progress& progress, AttemptUpdate& update) const;

  std::string ledger_file_;
  const Fleet& fleet_;
  const Schedulers& schedulers_;
  /// Those that can be asked in this round.
  std::set<SchedulerKind> askable_;
  Ledger ledger_;
  /// By node, job id and start.
  std::set<std::tuple<std::string, std::string, Instant>> recorded_stays_;
  /// By attempt.
  std::map<std::int64_t, Progress> progress_;
  /// Uptimes. The pause after a round, or after asking the scheduler, grows with the time that it
  /// took.
  Duration next_round_;
  std::map<SchedulerKind, Duration> next_asks_;
  std::map<SchedulerKind, std::string> scheduler_problems_;
};

}  // namespace joulepod
