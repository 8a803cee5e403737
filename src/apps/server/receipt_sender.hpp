#pragma once

#include "apps/config/config.hpp"
#include "operation/ledger/attempt.hpp"

namespace joulepod {

/// Gives each finished job's scheduler a line on what the job used: for an Event in Kubernetes, or
/// for Slurm's AdminComment.
class ReceiptSender {
 public:
  /// Both must outlive it.
  ReceiptSender(const Config& config, const Schedulers& schedulers)
      : config_(config), schedulers_(schedulers) {}

  /// Call it about every second, from one thread. A line that fails is tried again for a while.
  void send(const std::vector<Attempt>& newly_finished);

 private:
  struct Pending {
    JobOnNode job;
    Instant start;
    int tries = 0;
    /// An uptime.
    Duration next_try;
  };

  void enqueue(const Attempt& attempt);
  Result<void> send_lines(std::vector<Pending>& due) const;

  const Config& config_;
  const Schedulers& schedulers_;
  std::vector<Pending> pending_;
  std::string problem_;
};

}  // namespace joulepod
