#pragma once

#include "apps/server/fleet.hpp"
#include "apps/server/store.hpp"
#include "operation/schedulers/scheduler.hpp"

namespace joulepod {

/// Adds to jobs' time limits what caps have cost them, as their nodes report it.
class TimeExtender {
 public:
  /// The first two must outlive it.
  TimeExtender(const Fleet& fleet, Store& store, Schedulers schedulers)
      : fleet_(fleet), store_(store), schedulers_(std::move(schedulers)) {}

  /// Call it often, from one thread. It asks a scheduler only when a job is owed another minute.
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
  Schedulers schedulers_;
  /// Both by job and attempt.
  std::map<std::string, int> added_minutes_;
  std::map<std::string, Refusal> refusals_;

  mutable std::mutex mutex_;
  std::optional<Alarm> alarm_;
};

}  // namespace joulepod
