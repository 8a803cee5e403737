#pragma once

#include "apps/server/store.hpp"
#include "base/os/threads.hpp"
#include "operation/ledger/store.hpp"

namespace joulepod {

/// Puts agents' usage into the cluster's ledger, many deliveries to a transaction. A node's cursor
/// is stored with its rows, so after a crash or a restore the agent sends exactly what is missing.
class UsageIntake {
 public:
  /// `store` must outlive it.
  UsageIntake(Ledger ledger, Store& store);

  /// `done` is called once the delivery is on the disk, or has failed. Invalid rows are dropped
  /// and audited, since sending them again would only hold up the rest.
  void deliver(UsageDelivery delivery, std::function<void()> done);
  [[nodiscard]] UsageCursor cursor_of(const std::string& node) const;
  /// Why the ledger cannot be written; empty if it can.
  [[nodiscard]] std::string problem() const;
  [[nodiscard]] std::size_t rows_stored() const { return rows_stored_; }

 private:
  using Waiting = std::vector<std::pair<UsageDelivery, std::function<void()>>>;

  void run(const std::stop_token& stop);
  Result<void> store(Waiting& deliveries);
  Result<void> read_cursors();

  Ledger ledger_;
  Store& store_;
  std::atomic<std::size_t> rows_stored_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable_any arrived_;
  Waiting waiting_;
  std::map<std::string, UsageCursor> cursors_;
  std::string problem_;
  std::jthread thread_;
};

}  // namespace joulepod
