#pragma once

#include <atomic>
#include <optional>
#include <stop_token>
#include <string>

#include "base/os/background.hpp"
#include "operation/ledger/store.hpp"
#include "operation/node/node_config.hpp"

namespace joulepod {

/// The agent's care of its node's ledger: it reads it for the server, prunes what the server has,
/// and replaces one that is damaged.
class LedgerUpkeep {
 public:
  /// `config` and `wakeup` must outlive it.
  LedgerUpkeep(const NodeConfig& config, Duration retention, Wakeup& wakeup)
      : config_(config), retention_(retention), wakeup_(wakeup) {}

  /// For the link's thread.
  Result<UsagePage> usage_after(const UsageCursor& after, int most);

  /// Starts to prune in the background, where that is due. Returns the failure of the last pruning,
  /// once.
  Result<void> prune_if_due(bool is_connected);
  void stop_pruning() { stopping_.request_stop(); }
  /// Call it under the journal's lock. Returns a line for the log if the ledger was damaged.
  std::optional<std::string> replace_if_damaged();

 private:
  [[nodiscard]] bool is_time_to_prune() const;

  const NodeConfig& config_;
  Duration retention_;
  Wakeup& wakeup_;
  std::atomic<bool> is_damaged_ = false;
  std::atomic<bool> server_has_all_usage_ = false;
  /// As an uptime.
  std::atomic<Duration> next_pruning_;
  std::stop_source stopping_;
  /// It is declared last, so that it is joined first.
  Background<Result<std::int64_t>> pruner_{wakeup_};
};

}  // namespace joulepod
