#pragma once

#include <memory>

#include "operation/activity/job_activity.hpp"
#include "operation/wire/report.hpp"

namespace joulepod {

using AgentReports = std::vector<std::shared_ptr<const AgentReport>>;

/// A running job over all the nodes that report it. It points into their reports.
struct LiveJob {
  struct Part {
    const AgentReport* report = nullptr;
    const ReportedJob* job = nullptr;
  };

  std::vector<Part> parts;
  JobActivity activity;

  [[nodiscard]] const JobStay& stay() const { return parts.front().job->stay; }
  [[nodiscard]] std::vector<std::string> nodes() const;
  [[nodiscard]] std::optional<Straggler> straggler() const;
};

/// A `run` inside another job is left out, since that job has its GPUs.
std::vector<LiveJob> live_jobs(const AgentReports& reports);

}  // namespace joulepod
