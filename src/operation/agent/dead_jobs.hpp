#pragma once

#include <set>

#include "operation/node/node_job.hpp"

namespace joulepod {

/// Finds jobs that have ended without saying so. It errs towards life: a job is dead only when the
/// node shows nothing of it for a while, and its scheduler, where it can be asked, agrees.
class DeadJobFinder {
 public:
  DeadJobFinder(Schedulers schedulers, std::string node, Duration grace)
      : schedulers_(std::move(schedulers)), node_(std::move(node)), grace_(grace) {}

  /// The keys of their stays. It may wait for a scheduler, so call it without the journal's lock.
  std::set<std::string> find(const std::vector<NodeJob>& jobs);

 private:
  bool is_dead(const NodeJob& job, Duration& next_look) const;

  Schedulers schedulers_;
  std::string node_;
  Duration grace_;
  /// As uptimes, by the key of the stay.
  std::map<std::string, Duration> next_looks_;
};

}  // namespace joulepod
