#include "operation/waste/live_jobs.hpp"

#include <map>
#include <tuple>

#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

void sum_up(LiveJob& job) {
  for (const LiveJob::Part& part : job.parts) {
    for (const HeldGpu& gpu : part.job->claims) job.activity.add(gpu.activity);
  }
  if (!job.activity.main_waste()) return;
  const auto listed = expand_hosts(job.stay().node_list);
  job.activity.has_all_nodes = listed && listed->size() == job.parts.size();
}

}  // namespace

std::vector<std::string> LiveJob::nodes() const {
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const Part& part : parts) names.push_back(part.report->node);
  return names;
}

std::optional<Straggler> LiveJob::straggler() const {
  std::vector<ClockedGpu> working;
  for (const Part& part : parts) {
    for (const HeldGpu& gpu : part.job->claims) {
      if (gpu.activity.activity == Activity::working)
        working.push_back(
            {.node = part.report->node, .index = gpu.index, .clock = gpu.activity.clock});
    }
  }
  return find_straggler(working);
}

std::vector<LiveJob> live_jobs(const AgentReports& reports) {
  std::vector<LiveJob> jobs;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> places;
  for (const auto& report : reports) {
    for (const ReportedJob& job : report->jobs) {
      if (is_nested(job.kind)) continue;
      const auto [place, is_new] =
          places.try_emplace({job.id(), job.stay.attempt, job.stay.cluster}, jobs.size());
      if (is_new) jobs.emplace_back();
      jobs[place->second].parts.push_back({.report = report.get(), .job = &job});
    }
  }
  std::ranges::for_each(jobs, sum_up);
  return jobs;
}

}  // namespace joulepod
