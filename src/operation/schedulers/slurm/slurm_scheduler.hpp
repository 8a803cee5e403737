#pragma once

#include "operation/schedulers/scheduler.hpp"

namespace joulepod {

/// Works through cgroups, squeue and scontrol. Notifying needs root, and changes a Slurm operator.
class SlurmScheduler final : public Scheduler {
 public:
  explicit SlurmScheduler(std::string sysfs) : sysfs_(std::move(sysfs)) {}

  [[nodiscard]] bool shows_on_node(const JobOnNode& job) const override;
  [[nodiscard]] std::optional<bool> holds_node(const JobOnNode& job) const override;
  Result<void> notify_user(const JobOnNode& job, const std::string& text) const override;
  Result<void> leave_receipt(const JobOnNode& job, const ShortReceipt& receipt) const override;
  Result<void> cancel(const JobOnNode& job) const override;
  [[nodiscard]] bool can_be_asked() const override;
  [[nodiscard]] bool could_have_job(const std::string& job_id) const override;
  Result<std::vector<JobFacts>> job_facts(const std::vector<std::string>& job_ids) const override;
  Result<void> extend_time_limit(const std::string& job_id, int minutes) const override;
  Result<std::vector<QueuedJob>> queue() const override;
  Result<void> move_start(const std::string& job_id, Instant start) const override;
  Result<std::map<std::string, JobInProgress>> jobs_in_progress() const override;
  Result<void> suspend(const std::string& job_id) const override;
  Result<void> resume(const std::string& job_id) const override;

 private:
  std::string sysfs_;
};

}  // namespace joulepod
