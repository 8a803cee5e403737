#include "operation/agent/agent_pass.hpp"

#include "operation/node/requests.hpp"

namespace joulepod {
namespace {

/// Returns a notice for the job's user if anything has changed.
std::optional<std::string> follow_suspensions(const std::vector<JobSuspension>& suspensions,
                                              NodeJob& job) {
  const auto found = std::ranges::find(suspensions, job.id(), &JobSuspension::job_id);
  const bool is_suspended = found != suspensions.end();
  if (is_suspended == job.suspended_for.has_value()) return std::nullopt;
  if (!is_suspended) {
    const std::string reason = job.suspended_for.value();
    job.suspended_for.reset();
    return "the power budget no longer needs this job suspended to keep " + reason;
  }
  job.suspended_for = found->reason;
  job.note("the power budget chose it for suspension, to keep " + found->reason);
  return fmt::format(
      "the power budget is suspending this job, to keep {}. It is resumed when the limit allows, "
      "and the pause does not count against its time limit",
      found->reason);
}

}  // namespace

std::vector<JobNotice> apply_agent_events(NodeView& view, const AgentEvents& events) {
  std::vector<JobNotice> notices;
  for (NodeJob& job : view.state.jobs) {
    // A `joulepod run` that was started through the agent cannot restore its GPUs without it, so it
    // is ended when the agent stops.
    if (events.dead_jobs.contains(job.stay.key()) || (events.stopping && job.ends_with_agent))
      finish_job(view.state, job, Ending::estimated);
    if (job.stay.finished) continue;
    const std::optional<std::string> suspension_notice =
        events.suspensions ? follow_suspensions(*events.suspensions, job) : std::nullopt;
    if (!job.is_first_node) continue;
    const auto notify = [&](const std::string& text) {
      notices.push_back({.job = job.on_node(view.config.node_name), .text = text});
    };
    if (suspension_notice) notify(*suspension_notice);
    // Slurm passes nothing on to a suspended job, so other notices wait.
    if (job.suspended_for) continue;
    if (const auto text = take_cap_notice(job.capped_periods, job.lost_time, view.now))
      notify(*text);
    if (job.slowed_by && job.slowed_by != job.slowed_by_notified) notify(*job.slowed_by);
    job.slowed_by_notified = job.slowed_by;
  }
  if (events.policy) adopt_policy(view, *events.policy);
  return notices;
}

void AgentSchedule::plan(const NodeReport& report, bool sampled, const MeterConfig& meter,
                         Duration interval, const Moment& now) {
  const bool busy = !report.jobs.empty();
  const bool holding = report.policy.budget_caps.in_force() ||
                       std::ranges::any_of(report.gpus, [](const GpuStatus& gpu) {
                         return gpu.wanted != gpu.baseline;
                       });
  const Instant next_bucket = floor_to(now.wall, meter.bucket) + meter.bucket;
  if (sampled) next_sample = now.uptime + (next_bucket - now.wall) + 0.005 * units::s;
  // Under a power limit, a stale figure for this host's power would distort other nodes' caps.
  if (busy || report.policy.budget_caps.in_force())
    next_sample = std::min(next_sample, now.uptime + meter.interval);
  if (report.longest_sample_gap)
    next_sample = std::min(next_sample, now.uptime + *report.longest_sample_gap);

  const bool active = busy || holding || !report.failures.empty();
  next_pass = now.uptime + (active ? interval : meter.bucket);
  if (report.caps_change_at) next_pass = std::min(next_pass, *report.caps_change_at);
}

}  // namespace joulepod
