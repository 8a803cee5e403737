#include "operation/governor/governable.hpp"

#include <algorithm>

#include "base/formats/host_list.hpp"
#include "operation/node/steering.hpp"

namespace joulepod {
namespace {

const NodeJob* parent_in(const NodeReport& report, const NodeJob& job) {
  const auto found = std::ranges::find(report.jobs, job.parent, &NodeJob::id);
  return job.parent.empty() || found == report.jobs.end() ? nullptr : &*found;
}

std::string obstacle_for(const GovernableJob& found) {
  const auto any_gpu = [&](const auto& has) { return std::ranges::any_of(found.gpus, has); };
  const auto is_part = [](const Claim& claim) { return claim.share < 1 || !claim.slice.empty(); };
  if (found.job.shares_gpus || std::ranges::any_of(found.job.claims, is_part))
    return "the job has only a part of a GPU";
  if (any_gpu([&](const GpuStatus& gpu) { return gpu.profile != found.profile; }))
    return "some of the job's GPUs have another profile";
  if (any_gpu([&](const GpuStatus& gpu) {
        return gpu.identity.name != found.gpus.front().identity.name;
      }))
    return "the job's GPUs are of different models";
  if (any_gpu(&GpuStatus::is_under_budget))
    return "a power limit holds the GPUs below their baseline";
  return "";
}

}  // namespace

bool has_examined(const NodeReport& report, const NodeJob& job) {
  return std::ranges::all_of(job.claims, [&](const Claim& claim) {
    return std::ranges::any_of(report.gpus, [&](const GpuStatus& gpu) {
      return gpu.identity.uuid == claim.gpu && gpu.was_read();
    });
  });
}

std::optional<GovernableJob> as_governable(const NodeReport& report, const NodeJob& job,
                                           const GovernorConfig& config) {
  const auto is_its_own = [&](const Claim& claim) {
    return sole_job_on(report.jobs, claim.gpu) == &job;
  };
  if (report.observing || !std::ranges::any_of(job.claims, is_its_own)) return std::nullopt;
  std::vector<GpuStatus> gpus;
  std::ranges::copy_if(report.gpus, std::back_inserter(gpus),
                       [&](const GpuStatus& gpu) { return job.has(gpu.identity.uuid); });
  // A locked profile is not interrupted for a check.
  const auto covered = std::ranges::find_if(gpus, [&](const GpuStatus& gpu) {
    return config.covers(gpu.profile) && (gpu.profile.is_auto() || !gpu.locked);
  });
  if (covered == gpus.end()) return std::nullopt;
  GovernableJob found{.job = job, .profile = covered->profile, .gpus = gpus};
  std::optional<double> limit;
  for (const NodeJob* outer = &job; outer != nullptr; outer = parent_in(report, *outer)) {
    if (!limit && !covered->locked) limit = outer->max_slowdown;
    if (expand_hosts(outer->stay.node_list).value_or(std::vector<std::string>{}).size() > 1)
      found.wide_job = *outer;
  }
  found.max_slowdown = limit.value_or(max_q_slowdown);
  // A job that did not ask for the profile has a time limit that allows for no more.
  if (!covered->is_users_choice) found.max_slowdown = std::min(found.max_slowdown, max_q_slowdown);
  found.obstacle = std::ranges::all_of(job.claims, is_its_own)
                       ? obstacle_for(found)
                       : "another job or run has some of its GPUs";
  return found;
}

}  // namespace joulepod
