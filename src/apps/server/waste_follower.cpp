#include "apps/server/waste_follower.hpp"

namespace joulepod {
namespace {

AuditAction audit_action_for(WasteActionKind kind) {
  switch (kind) {
    case WasteActionKind::notify:
      return AuditAction::notify_of_waste;
    case WasteActionKind::lower_clock:
      return AuditAction::lower_idle_clock;
    case WasteActionKind::warn:
      return AuditAction::warn_of_cancelling;
    case WasteActionKind::cancel:
      break;
  }
  return AuditAction::cancel_job;
}

}  // namespace

void WasteFollower::follow(const AgentReports& reports) {
  std::map<std::string, std::vector<WideJob>> wide_jobs;
  for (const LiveJob& job : live_jobs(reports)) {
    if (job.parts.size() < 2 || !job.activity.main_waste()) continue;
    for (const LiveJob::Part& part : job.parts)
      wide_jobs[part.report->node].push_back(
          {.job_id = job.stay().job_id, .attempt = job.stay().attempt, .activity = job.activity});
  }
  fleet_.set_wide_jobs(std::move(wide_jobs));
  // Agents repeat their actions, so one that cannot be stored now is stored in a later round.
  for (const auto& report : reports) static_cast<void>(audit_actions(*report));
}

Result<void> WasteFollower::audit_actions(const AgentReport& report) {
  if (report.waste_actions.empty()) return {};
  const std::string who = "the agent of " + report.node;
  if (!audited_until_.contains(report.node)) {
    const Instant stored = TRY(store_.last_audited(who));
    audited_until_[report.node] = stored;
  }
  Instant& audited_until = audited_until_[report.node];
  for (const WasteAction& action : report.waste_actions) {
    if (to_ms(action.time) <= to_ms(audited_until)) continue;
    Json what{{"user", action.user}, {"message", action.message}, {"dry_run", action.dry_run}};
    if (action.error) what["error"] = *action.error;
    TRY(store_.audit({.who = who,
                      .action = audit_action_for(action.kind),
                      .target = "job " + action.job_id,
                      .after = std::move(what),
                      .time = action.time}));
    audited_until = action.time;
  }
  return {};
}

}  // namespace joulepod
