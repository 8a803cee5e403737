#include "operation/node/agent_pass.hpp"

#include "operation/node/requests.hpp"

namespace joulepod {

std::vector<JobNotice> apply_agent_news(NodeView& view, const AgentNews& news) {
  std::vector<JobNotice> notices;
  for (NodeJob& job : view.state.jobs) {
    // With no agent to tell, such a run could not give its GPUs back.
    if (news.dead_jobs.contains(job.stay.key()) || (news.stopping && job.through_agent))
      finish_job(view.state, job, Ending::estimated);
    if (job.stay.finished || !job.is_first_node) continue;
    const auto notify = [&](const std::string& text) {
      notices.push_back({.job_id = job.id(), .slurm_conf = job.slurm_conf, .text = text});
    };
    if (const auto text = take_cap_notice(job.cap_spells, job.lost_time, view.now)) notify(*text);
    if (job.slowed_by && job.slowed_by != job.slowed_by_told) notify(*job.slowed_by);
    job.slowed_by_told = job.slowed_by;
  }
  if (news.policy) adopt_policy(view, *news.policy);
  return notices;
}

void AgentSchedule::plan(const NodeReport& report, bool sampled, const Config& config,
                         const Moment& now) {
  const bool busy = !report.jobs.empty();
  const bool holding = report.policy.ceiling.in_force() ||
                       std::ranges::any_of(report.gpus, [](const GpuStatus& gpu) {
                         return gpu.wanted != gpu.baseline;
                       });
  const Instant next_bucket = floor_to(now.wall, config.meter.bucket) + config.meter.bucket;
  if (sampled) next_sample = now.uptime + (next_bucket - now.wall) + 0.005 * units::s;
  // Under a limit, other nodes pay for a figure of this host's power that is out of date.
  if (busy || report.policy.ceiling.in_force())
    next_sample = std::min(next_sample, now.uptime + config.meter.interval);

  const bool active = busy || holding || !report.failures.empty();
  next_pass = now.uptime + (active ? config.agent.interval : config.meter.bucket);
  if (report.ceiling_changes_at) next_pass = std::min(next_pass, *report.ceiling_changes_at);
}

}  // namespace joulepod
