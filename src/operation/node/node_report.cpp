#include "operation/node/node_report.hpp"

namespace joulepod {

ReportedJob reported_job(const NodeJob& job, Duration uptime) {
  ReportedJob reported{.stay = job.stay,
                       .closing_notes = job.closing_notes(),
                       .scheduler = job.handle.scheduler,
                       .kind = job.kind,
                       .asked = job.asked,
                       .applied = job.applied,
                       .reasons = job.reasons,
                       .max_slowdown = job.max_slowdown,
                       .time_lost = job.lost_time.by(uptime),
                       .loss_rate = job.lost_time.rate};
  for (const Claim& claim : job.claims)
    reported.claims.push_back({.gpu = claim.gpu, .slice = claim.slice});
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
                   .uptime = report.uptime};
  for (const NodeJob& job : report.jobs) sent.jobs.push_back(reported_job(job, report.uptime));
  return sent;
}

}  // namespace joulepod
