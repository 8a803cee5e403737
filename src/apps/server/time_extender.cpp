#include "apps/server/time_extender.hpp"

namespace joulepod {
namespace {

/// A new job runs under its idle GPUs' budget caps until the next decision. That costs it less than
/// this, and is not worth an extension.
constexpr Duration least_loss = 2 * units::s;
/// A job gets now what it will lose in this time, so that a late report does not kill it.
constexpr Duration lead = units::min;
constexpr Duration retry_after = 10 * units::s;
/// Ends a pass early, so that a Slurm that refuses every job is not asked about them all.
constexpr int most_refusals_at_once = 3;

struct Extension {
  SchedulerKind scheduler = SchedulerKind::slurm;
  std::string job_id;
  int minutes = 0;
};

/// The total minutes due to each attempt of a job, which loses as much time as its slowest node.
std::map<std::string, Extension> extensions_due(const std::vector<SeenNode>& nodes, Instant now) {
  std::map<std::string, Extension> extensions;
  for (const SeenNode& node : nodes) {
    if (!node.reporting()) continue;
    for (const ReportedJob& job : node.report->jobs) {
      const Duration lost = job.time_lost + job.loss_rate * (now - node.last_seen.value());
      if (job.kind != JobKind::scheduled || lost < least_loss) continue;
      const double minutes = std::min((lost + job.loss_rate * lead) / units::min, 1e6);
      Extension& extension = extensions[job.id() + '/' + job.stay.attempt];
      extension.scheduler = job.scheduler;
      extension.job_id = job.id();
      extension.minutes = std::max(extension.minutes, static_cast<int>(std::ceil(minutes)));
    }
  }
  return extensions;
}

}  // namespace

void TimeExtender::extend() {
  const Moment now = fleet_.now();
  const std::map<std::string, Extension> extensions = extensions_due(fleet_.nodes(), now.wall);
  const auto is_gone = [&](const auto& job) { return !extensions.contains(job.first); };
  std::erase_if(added_minutes_, is_gone);
  std::erase_if(refusals_, is_gone);
  int refused = 0;
  for (const auto& [key, extension] : extensions) {
    if (!added_minutes_.contains(key)) added_minutes_[key] = store_.minutes_added(key).value_or(0);
    const int owed = extension.minutes - added_minutes_[key];
    const bool waits = refusals_.contains(key) && now.uptime - refusals_.at(key).at < retry_after;
    if (owed <= 0 || waits) continue;
    const Scheduler& scheduler = *schedulers_.at(extension.scheduler);
    if (const auto extended = scheduler.extend_time_limit(extension.job_id, owed); !extended) {
      refusals_[key] = {
          .at = now.uptime,
          .message = fmt::format("The time limit of capped job {} is not extended: {}",
                                 printable(extension.job_id), extended.error().message)};
      ++refused;
      if (refused == most_refusals_at_once) break;
      continue;
    }
    refusals_.erase(key);
    added_minutes_[key] = extension.minutes;
    // If that is not stored, a new server only extends the job once more.
    static_cast<void>(store_.save_minutes_added(key, extension.minutes));
  }
  const std::lock_guard lock(mutex_);
  alarm_.reset();
  if (!refusals_.empty())
    alarm_ = {AlarmKind::slurm, AlarmLevel::warning, refusals_.begin()->second.message};
}

void TimeExtender::add_to(BudgetStatus& status) const {
  const std::lock_guard lock(mutex_);
  if (alarm_) status.alarms.push_back(*alarm_);
}

}  // namespace joulepod
