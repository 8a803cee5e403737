#include "apps/server/plan_relay.hpp"

#include <algorithm>
#include <tuple>

#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

struct OfferedJob {
  std::vector<std::string> nodes;
  int gpus = 0;
  const JobPlan* proposal = nullptr;
  std::size_t listed_nodes = 0;
};

}  // namespace

std::map<std::string, std::vector<JobPlan>> agreed_plans(const AgentReports& reports) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>,
           OfferedJob>
      jobs;
  for (const auto& report : reports) {
    for (const JobPlan& offer : report->plan_offers) {
      const auto held = std::ranges::find(report->jobs, offer.job_id, &ReportedJob::id);
      if (held == report->jobs.end()) continue;
      OfferedJob& job = jobs[{held->stay.cluster, offer.job_id, offer.attempt, offer.profile}];
      job.nodes.push_back(report->node);
      job.gpus += std::clamp(offer.gpus, 0, static_cast<int>(report->gpus.size()));
      if (offer.steps.empty() || job.proposal != nullptr) continue;
      job.proposal = &offer;
      job.listed_nodes =
          expand_hosts(held->stay.node_list).value_or(std::vector<std::string>{}).size();
    }
  }
  std::map<std::string, std::vector<JobPlan>> plans;
  for (const auto& [key, job] : jobs) {
    if (job.proposal == nullptr || job.nodes.size() != job.listed_nodes) continue;
    JobPlan plan = *job.proposal;
    plan.gpus = job.gpus;
    for (const std::string& node : job.nodes) plans[node].push_back(plan);
  }
  return plans;
}

}  // namespace joulepod
