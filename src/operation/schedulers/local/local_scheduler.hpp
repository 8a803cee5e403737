#pragma once

#include "operation/schedulers/scheduler.hpp"

namespace joulepod {

/// A `run` starts at once, has no time limit, and lives as long as its process. Its user reads its
/// notes on its receipt.
class LocalScheduler final : public Scheduler {
 public:
  [[nodiscard]] bool shows_on_node(const JobOnNode& job) const override {
    return !job.handle.has_lost_its_process();
  }
  [[nodiscard]] std::optional<bool> holds_node(const JobOnNode& job) const override {
    return shows_on_node(job);
  }
  Result<void> notify_user(const JobOnNode& /*job*/, const std::string& /*text*/) const override {
    return {};
  }
  Result<void> leave_receipt(const JobOnNode& /*job*/,
                             const ShortReceipt& /*receipt*/) const override {
    return {};
  }
  Result<void> cancel(const JobOnNode& job) const override {
    return failure("only its user ends {}", job.job_id);
  }
  [[nodiscard]] bool can_be_asked() const override { return false; }
  [[nodiscard]] bool could_have_job(const std::string& /*job_id*/) const override { return false; }
  Result<std::vector<JobFacts>> job_facts(
      const std::vector<std::string>& /*job_ids*/) const override {
    return {};
  }
  Result<void> extend_time_limit(const std::string& /*job_id*/, int /*minutes*/) const override {
    return {};
  }
  Result<std::vector<QueuedJob>> queue() const override { return {}; }
  Result<void> move_start(const std::string& job_id, Instant /*start*/) const override {
    return failure("{} has started already", job_id);
  }
  Result<std::map<std::string, JobInProgress>> jobs_in_progress() const override { return {}; }
  Result<void> suspend(const std::string& job_id) const override {
    return failure("only its user stops {}", job_id);
  }
  Result<void> resume(const std::string& job_id) const override {
    return failure("only its user resumes {}", job_id);
  }
};

}  // namespace joulepod
