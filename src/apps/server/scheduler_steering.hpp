#pragma once

#include "apps/server/budget_keeper.hpp"
#include "apps/server/slurm_licenses.hpp"
#include "operation/schedulers/kubernetes/suspended_jobs.hpp"
#include "operation/starts/start_moves.hpp"

namespace joulepod {

/// Keeps Slurm's reservations that follow the limits, and moves the starts of deferred jobs, in
/// Slurm and in Kubernetes.
class SchedulerSteering {
 public:
  /// All must outlive it. `scheduler` is Slurm.
  SchedulerSteering(const Config& config, const Catalog& catalog, const Fleet& fleet, Store& store,
                    const Scheduler& scheduler);

  /// Loads the begin times that the previous server set, and the waits that it saw.
  Result<void> load();
  /// Call it often, from one thread. It asks Slurm when the limits change, and at each interval.
  void steer(const PowerLimits& limits, const Factors& factors);
  /// Adds the deferred jobs, and what failed. Any thread may ask.
  void add_to(BudgetStatus& status) const;

 private:
  [[nodiscard]] Result<std::vector<NodesAlike>> read_cluster() const;
  Result<void> follow_limits(const PowerLimits& limits, const Factors& factors, Instant now) const;
  Result<std::vector<DeferredJob>> move_starts(const StartRules& rules, Instant now,
                                               Warnings& problems);
  void steer_slurm(const PowerLimits& limits, const Factors& factors, Instant now);
  void steer_kubernetes(const PowerLimits& limits, const Factors& factors, Instant now);
  [[nodiscard]] StartRules start_rules(const PowerLimits& limits, const Factors& factors,
                                       Instant now) const;
  Result<void> refresh_outlook(Instant now);

  const Config& config_;
  const Catalog& catalog_;
  const Fleet& fleet_;
  Store& store_;
  const Scheduler& scheduler_;
  /// An error where the config does not give its size.
  Result<std::vector<NodesAlike>> cluster_;
  PowerLimits followed_;
  /// As uptimes.
  std::optional<Duration> steered_at_;
  std::optional<Duration> outlook_at_;
  std::optional<StepSeries> outlook_;
  /// Kubernetes has those of the partition with no name.
  PartitionWaits waits_;
  PartitionWaits stored_waits_;
  KnownStarts known_starts_;
  KnownStarts stored_starts_;
  std::optional<SuspendedJobs> suspended_jobs_;

  mutable std::mutex mutex_;
  std::map<SchedulerKind, std::vector<DeferredJob>> deferred_;
  std::map<SchedulerKind, Warnings> problems_;
};

}  // namespace joulepod
