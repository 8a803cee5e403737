#include "operation/replay/running_jobs.hpp"

#include <algorithm>
#include <limits>

#include "model/hardware/profile.hpp"
#include "operation/replay/cluster_power.hpp"

namespace joulepod {

RunningJobs::RunningJobs(const Trace& trace, const Cluster& cluster, const Scenario& scenario,
                         Instant now)
    : jobs_(trace.jobs),
      cluster_(cluster),
      scenario_(scenario),
      now_(now),
      fixed_power_(fixed_power(cluster)),
      idle_gpus_(cluster.gpus()),
      speeds_(cluster, scenario),
      memberships_(jobs_.size()) {}

std::size_t RunningJobs::class_of(std::size_t job, JobPacing pace) {
  const TraceJob& asked = jobs_[job];
  const bool max_q = scenario_.max_q && pace == JobPacing::usual && !asked.is_protected &&
                     asked.max_slowdown.value_or(max_q_slowdown) >= max_q_slowdown;
  const JobSpeeds& speeds = speeds_.of(asked, max_q);
  const BudgetJob terms{.ladder = &speeds.ladder,
                        .is_protected = asked.is_protected || pace == JobPacing::like_protected,
                        .max_slowdown = asked.max_slowdown};
  const auto [entry, added] = class_indexes_.try_emplace(
      {&speeds, terms.is_protected, terms.promised_rung()}, terms_.size());
  if (added) {
    terms_.push_back(terms);
    classes_.push_back({.speeds = &speeds});
  }
  return entry->second;
}

Power RunningJobs::promised_cap(std::size_t job, JobPacing pace) {
  const std::size_t job_class = class_of(job, pace);
  const BudgetJob& terms = terms_[job_class];
  return terms.ladder->cap(terms.promised_rung());
}

void RunningJobs::start(std::size_t job, std::optional<Duration> may_lose) {
  const std::size_t index = class_of(job, JobPacing::usual);
  join(job, index, jobs_[job].duration);
  if (!may_lose) return;
  const Duration at_loss = classes_[index].lost + *may_lose;
  memberships_[job].slack_ends_at_loss = at_loss;
  classes_[index].slack_endings.emplace(at_loss, job);
}

void RunningJobs::set_pace(std::size_t job, JobPacing pace) {
  const Membership& old = memberships_[job];
  const Duration work_left = old.ends_at_work - classes_[old.job_class].work;
  leave(job);
  join(job, class_of(job, pace), work_left);
}

void RunningJobs::join(std::size_t job, std::size_t job_class, Duration work_left) {
  const Duration ends_at_work = classes_[job_class].work + work_left;
  memberships_[job] = {.job_class = job_class, .ends_at_work = ends_at_work};
  classes_[job_class].endings.emplace(ends_at_work, job);
  count(job, 1);
}

void RunningJobs::leave(std::size_t job) {
  const Membership& membership = memberships_[job];
  JobClass& job_class = classes_[membership.job_class];
  job_class.endings.erase({membership.ends_at_work, job});
  if (membership.slack_ends_at_loss)
    job_class.slack_endings.erase({*membership.slack_ends_at_loss, job});
  count(job, -1);
}

void RunningJobs::count(std::size_t job, int sign) {
  const std::size_t index = memberships_[job].job_class;
  JobClass& job_class = classes_[index];
  const int gpus = sign * jobs_[job].gpus;
  const RecordedDraw draw =
      jobs_[job].draw.value_or(RecordedDraw{.working = job_class.speeds->unthrottled});
  terms_[index].gpus += gpus;
  idle_gpus_ -= gpus;
  job_class.working += gpus * draw.working_share * draw.working;
  job_class.not_working += gpus * (1 - draw.working_share) * draw.not_working;
}

/// A job can start on an idle GPU at any moment, so the server counts one that is awake at its
/// lowest cap. The queue has admitted the running jobs by draws, so their promises come first.
Power RunningJobs::counted_idle_power(const BudgetLimit& limit, int nodes_asleep) const {
  const GpuSpec& gpu = cluster_.system.gpu;
  const std::int64_t awake =
      idle_gpus_ - std::int64_t{nodes_asleep} * cluster_.system.gpus_per_node;
  if (!scenario_.budget || scenario_.uniform_cap || awake <= 0) return gpu.idle_power;
  Power room = limit.limit - limit.fixed - idle_gpus_ * gpu.idle_power;
  for (const BudgetJob& job : terms_) room -= job.gpus * job.ladder->cap(job.promised_rung());
  // One step is left over, so that rounding breaks no promise.
  const Power wanted = static_cast<double>(awake) * (gpu.curve.lowest_limit - gpu.idle_power);
  const Power reserved = std::max(Power{}, std::min(wanted, room - SpeedLadder::step));
  return gpu.idle_power + reserved / idle_gpus_;
}

Power RunningJobs::set_caps(int nodes_asleep) {
  BudgetLimit limit{
      .limit = scenario_.budget.value_or(std::numeric_limits<double>::infinity() * units::W),
      .fixed = fixed_power_ - nodes_asleep * saved_by_sleep(cluster_.system),
      .idle_gpus = idle_gpus_};
  limit.idle_gpu_power = counted_idle_power(limit, nodes_asleep);
  const CapDecision decision = decide_caps(terms_, limit);
  busy_power_ = {};
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    JobClass& job_class = classes_[i];
    const JobSpeeds& speeds = *job_class.speeds;
    const int rung = decision.rungs[i];
    const OperatingPoint& point = speeds.ladder.at(rung);
    job_class.speed = speeds.speed_at(rung);
    // For each second of the job at full speed, its working part takes 1 / point.speed as long.
    const Power working = job_class.working * (point.power / speeds.unthrottled) / point.speed;
    const Power drawn = job_class.speed * (working + job_class.not_working);
    busy_power_ += std::min(drawn, terms_[i].gpus * speeds.ladder.cap(rung));
  }
  return limit.fixed + idle_gpus_ * cluster_.system.gpu.idle_power + busy_power_;
}

Instant RunningJobs::next_ending(const JobClass& job_class) const {
  if (job_class.endings.empty()) return never;
  const Duration work_left = job_class.endings.begin()->first - job_class.work;
  return now_ + std::max(work_left, Duration{}) / job_class.speed;
}

Instant RunningJobs::next_slack_ending(const JobClass& job_class) const {
  if (job_class.slack_endings.empty() || job_class.speed >= 1) return never;
  const Duration slack_left = job_class.slack_endings.begin()->first - job_class.lost;
  return now_ + std::max(slack_left, Duration{}) / (1 - job_class.speed);
}

Instant RunningJobs::next_change() const {
  Instant next = never;
  for (const JobClass& job_class : classes_)
    next = std::min({next, next_ending(job_class), next_slack_ending(job_class)});
  return next;
}

RunningJobs::Changes RunningJobs::advance_to(Instant t) {
  Changes changes;
  for (JobClass& job_class : classes_) {
    while (next_ending(job_class) <= t) {
      changes.ended.push_back(job_class.endings.begin()->second);
      leave(changes.ended.back());
    }
    while (next_slack_ending(job_class) <= t) {
      changes.out_of_slack.push_back(job_class.slack_endings.begin()->second);
      job_class.slack_endings.erase(job_class.slack_endings.begin());
    }
    job_class.work += (t - now_) * job_class.speed;
    job_class.lost += (t - now_) * (1 - job_class.speed);
  }
  busy_energy_ += busy_power_ * (t - now_);
  now_ = t;
  return changes;
}

}  // namespace joulepod
