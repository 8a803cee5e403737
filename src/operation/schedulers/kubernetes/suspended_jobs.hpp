#pragma once

#include "operation/schedulers/kubernetes/job_object.hpp"
#include "operation/schedulers/kubernetes/resource_watch.hpp"
#include "operation/starts/start_moves.hpp"

namespace joulepod {

/// A start for a Job that waits suspended.
struct JobStart {
  JobObject job;
  /// It is resumed once this has come.
  Instant start;
  Instant finish_by;
  /// Why it cannot wait, and so starts now.
  std::string obstacle;
};

/// For each of `jobs` that is held and not Kueue's. It is pure.
std::vector<JobStart> plan_job_starts(const std::map<std::string, JobObject>& jobs,
                                      const std::optional<StepSeries>& outlook,
                                      const StartRules& rules, PartitionWaits& waits, Instant now);

/// Resumes each Job that was created suspended with a deadline, at its cleanest start. All its
/// state is in the Jobs' annotations, so a new server goes on where the last one stopped.
class SuspendedJobs {
 public:
  explicit SuspendedJobs(const KubernetesConfig& config);

  /// Whether a Job has changed, or a start has come.
  [[nodiscard]] bool is_due(Instant now) const;
  /// Returns the Jobs that still wait.
  std::vector<DeferredJob> follow(const std::optional<StepSeries>& outlook, const StartRules& rules,
                                  PartitionWaits& waits, Instant now, Warnings& problems);

 private:
  Result<void> note_start(const JobStart& planned);
  Result<void> resume(const JobStart& planned, Instant now);
  void tell_kueues_jobs(const std::map<std::string, JobObject>& jobs);

  KubernetesApi api_;
  std::optional<Instant> next_start_;
  /// By UID. The watch may show a Job as it was before the server's own change.
  std::set<std::string> resumed_;
  std::map<std::string, Instant> noted_starts_;
  std::set<std::string> told_of_kueue_;
  std::atomic<bool> has_changed_ = false;
  Watched<JobObject> jobs_;
};

}  // namespace joulepod
