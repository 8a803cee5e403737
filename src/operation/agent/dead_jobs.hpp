#pragma once

#include <set>

#include "operation/node/node_job.hpp"

namespace joulepod {

/// Finds jobs whose end was never reported. To be safe, a job counts as dead only when the node has
/// shown no sign of it for the grace period, and its scheduler agrees.
class DeadJobFinder {
 public:
  DeadJobFinder(Schedulers schedulers, std::string node, Duration grace)
      : schedulers_(std::move(schedulers)), node_(std::move(node)), grace_(grace) {}

  /// Returns the stay keys of the dead jobs. It may wait for a scheduler, so call it without the
  /// journal's lock.
  std::set<std::string> find(const std::vector<NodeJob>& jobs);

 private:
  bool is_dead(const NodeJob& job, Duration& next_check) const;

  Schedulers schedulers_;
  std::string node_;
  Duration grace_;
  /// As uptimes, by the key of the stay.
  std::map<std::string, Duration> next_checks_;
};

}  // namespace joulepod
