#pragma once

#include "operation/node/node.hpp"

namespace joulepod {

/// Finds jobs that have ended without saying so. It errs towards life: a job is dead only when the
/// node shows nothing of it for a while, and Slurm, where it can be asked, agrees.
class DeadJobFinder {
 public:
  explicit DeadJobFinder(const Config& config) : config_(config) {}

  /// The keys of their stays. It may wait for Slurm, so call it without the journal's lock.
  std::set<std::string> find(const std::vector<NodeJob>& jobs);

 private:
  bool is_dead(const NodeJob& job, Duration& next_look) const;

  const Config& config_;
  /// As uptimes, by the key of the stay.
  std::map<std::string, Duration> next_looks_;
};

}  // namespace joulepod
