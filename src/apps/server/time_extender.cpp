#include "apps/server/time_extender.hpp"

namespace joulepod {
namespace {

/// A job starts under its idle GPUs' ceiling until the next decision, which costs it less than
/// this.
constexpr Duration least_loss = 2 * units::s;
/// A job gets now what it will lose in this time, so that a late report does not kill it.
constexpr Duration lead = units::min;
constexpr Duration retry_after = 10 * units::s;
/// Where Slurm refuses every job, it is not asked about them all.
constexpr int most_refusals_at_once = 3;

struct Debt {
  SchedulerKind scheduler = SchedulerKind::slurm;
  std::string job_id;
  int minutes = 0;
};

/// By job and attempt. A job has lost what its slowest node has.
std::map<std::string, Debt> debts_of(const std::vector<SeenNode>& nodes, Instant now) {
  std::map<std::string, Debt> debts;
  for (const SeenNode& node : nodes) {
    if (!node.reporting()) continue;
    for (const ReportedJob& job : node.report->jobs) {
      const Duration lost = job.time_lost + job.loss_rate * (now - node.last_seen.value());
      if (job.kind != JobKind::scheduled || lost < least_loss) continue;
      const double minutes = std::min((lost + job.loss_rate * lead) / units::min, 1e6);
      Debt& debt = debts[job.id() + '/' + job.stay.attempt];
      debt.scheduler = job.scheduler;
      debt.job_id = job.id();
      debt.minutes = std::max(debt.minutes, static_cast<int>(std::ceil(minutes)));
    }
  }
  return debts;
}

}  // namespace

void TimeExtender::extend() {
  const Moment now = fleet_.now();
  const std::map<std::string, Debt> debts = debts_of(fleet_.nodes(), now.wall);
  const auto is_gone = [&](const auto& job) { return !debts.contains(job.first); };
  std::erase_if(added_minutes_, is_gone);
  std::erase_if(refusals_, is_gone);
  int refused = 0;
  for (const auto& [key, debt] : debts) {
    if (!added_minutes_.contains(key)) added_minutes_[key] = store_.minutes_added(key).value_or(0);
    const int owed = debt.minutes - added_minutes_[key];
    const bool waits = refusals_.contains(key) && now.uptime - refusals_.at(key).at < retry_after;
    if (owed <= 0 || waits) continue;
    const Scheduler& scheduler = *schedulers_.at(debt.scheduler);
    if (const auto extended = scheduler.extend_time_limit(debt.job_id, owed); !extended) {
      refusals_[key] = {
          .at = now.uptime,
          .message = fmt::format("The time limit of capped job {} is not extended: {}",
                                 printable(debt.job_id), extended.error().message)};
      if (++refused == most_refusals_at_once) break;
      continue;
    }
    refusals_.erase(key);
    added_minutes_[key] = debt.minutes;
    // If that is not stored, a new server only extends the job once more.
    static_cast<void>(store_.save_minutes_added(key, debt.minutes));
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
