#pragma once

#include "apps/server/fleet.hpp"
#include "apps/server/store.hpp"

namespace joulepod {

/// Adds to Slurm jobs' time limits what caps have cost them, as their nodes report it.
class TimeExtender {
 public:
  /// Both must outlive it.
  TimeExtender(const Fleet& fleet, Store& store) : fleet_(fleet), store_(store) {}

  /// Call it often, from one thread. It asks Slurm only when a job is owed another minute.
  void extend();
  /// Adds what failed. Any thread may ask.
  void add_to(BudgetStatus& status) const;

 private:
  struct Refusal {
    /// As an uptime.
    Duration at;
    std::string message;
  };

  const Fleet& fleet_;
  Store& store_;
  /// Both by job and attempt.
  std::map<std::string, int> added_minutes_;
  std::map<std::string, Refusal> refusals_;

  mutable std::mutex mutex_;
  std::optional<Alarm> alarm_;
};

}  // namespace joulepod
