#pragma once

#include "operation/schedulers/kubernetes/api.hpp"
#include "operation/schedulers/scheduler.hpp"

namespace joulepod {

/// Works through the API server. It never stops a pod: to suspend a Job would delete its pods, and
/// no part of joulepod has the right to do that.
class KubernetesScheduler final : public Scheduler {
 public:
  explicit KubernetesScheduler(const KubernetesConfig& config)
      : is_enabled_(config.enabled), api_(config) {}

  /// The agent's watch ends these jobs. Where that is switched off, they are closed as dead.
  [[nodiscard]] bool shows_on_node(const JobOnNode& /*job*/) const override { return is_enabled_; }
  [[nodiscard]] std::optional<bool> holds_node(const JobOnNode& /*job*/) const override {
    return is_enabled_;
  }
  Result<void> notify_user(const JobOnNode& job, const std::string& text) const override;
  Result<void> leave_receipt(const JobOnNode& job, const ShortReceipt& receipt) const override;
  Result<void> cancel(const JobOnNode& job) const override;
  [[nodiscard]] bool can_be_asked() const override { return is_enabled_; }
  [[nodiscard]] bool could_have_job(const std::string& job_id) const override;
  Result<std::vector<JobFacts>> job_facts(const std::vector<std::string>& job_ids) const override;
  Result<void> extend_time_limit(const std::string& job_id, int minutes) const override;
  /// A Job has no begin time that Kubernetes would keep, so `SuspendedJobs` stands in for these.
  Result<std::vector<QueuedJob>> queue() const override { return {}; }
  Result<void> move_start(const std::string& job_id, Instant start) const override;
  Result<std::map<std::string, JobInProgress>> jobs_in_progress() const override { return {}; }
  Result<void> suspend(const std::string& job_id) const override;
  Result<void> resume(const std::string& job_id) const override { return suspend(job_id); }

 private:
  Result<void> tell(const JobOnNode& job, const char* reason, const std::string& text) const;

  bool is_enabled_;
  mutable KubernetesApi api_;
};

}  // namespace joulepod
