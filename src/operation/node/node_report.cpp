#include "operation/node/node_report.hpp"

#include "operation/node/logged_activity.hpp"

namespace joulepod {

ReportedJob reported_job(const NodeJob& job, const NodeReport& report) {
  ReportedJob reported{.stay = job.stay,
                       .closing_notes = job.closing_notes(),
                       .scheduler = job.handle.scheduler,
                       .kind = job.kind,
                       .asked = job.asked,
                       .applied = job.applied,
                       .reasons = job.reasons,
                       .max_slowdown = job.max_slowdown,
                       .time_lost = job.lost_time.by(report.uptime),
                       .loss_rate = job.lost_time.rate};
  // These come with the usage, which is sent far less often.
  reported.stay.gpu_use.clear();
  reported.stay.saving.curve.clear();
  reported.stay.progress = {};
  for (const Claim& claim : job.claims) {
    reported.claims.push_back(
        {.gpu = claim.gpu,
         .slice = claim.slice,
         .index = claim.index,
         .share = claim.share,
         .activity = current_activity(claim.gpu, report.jobs, report.activity, report.uptime)});
  }
  return reported;
}

AgentReport agent_report(const NodeReport& report) {
  AgentReport sent{.node = report.node,
                   .simulated = report.simulated,
                   .observing = report.observing,
                   .gpus = {report.gpus.begin(), report.gpus.end()},
                   .failures = report.failures,
                   .policy = report.policy,
                   .budget_lifted = report.budget_lifted,
                   .host_power = report.host_power,
                   .has_unreachable_gpus = report.has_unreachable_gpus,
                   .keeps_leases = report.keeps_leases,
                   .lease = report.lease,
                   .boot_id = report.boot_id,
                   .tracked_since = report.tracked_since,
                   .uptime = report.uptime,
                   .waste_actions = report.waste_actions};
  for (const NodeJob& job : report.jobs) sent.jobs.push_back(reported_job(job, report));
  return sent;
}

}  // namespace joulepod
