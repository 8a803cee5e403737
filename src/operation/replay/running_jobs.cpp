#include "operation/replay/running_jobs.hpp"

#include "model/hardware/profile.hpp"

namespace joulepod {

Power fixed_power(const Cluster& cluster) {
  return cluster.nodes * cluster.system.host_power +
         cluster.gpus() * cluster.network_power_per_gpu();
}

Power idle_cluster_power(const Cluster& cluster) {
  return fixed_power(cluster) + cluster.gpus() * cluster.system.gpu.idle_power;
}

RunningJobs::RunningJobs(const Cluster& cluster, const Scenario& scenario, Instant now)
    : scenario_(scenario),
      now_(now),
      limit_{.limit = scenario.budget.value_or(std::numeric_limits<double>::infinity() * units::W),
             .fixed = fixed_power(cluster),
             .idle_gpus = cluster.gpus(),
             .idle_gpu_power = cluster.system.gpu.idle_power} {
  const PowerCurve& curve = cluster.system.gpu.curve;
  const Power share =
      scenario.uniform_cap ? (limit_.limit - limit_.fixed) / cluster.gpus() : curve.limit;
  for (const auto& [work, profile] : {std::pair{Work::compute_bound, Profile::max_q_training},
                                      {Work::memory_bound, Profile::max_q_inference}}) {
    for (const bool max_q : {false, true}) {
      Throttle held = max_q ? throttle_for(profile, curve) : Throttle{};
      held.cap = std::min(held.cap.value_or(share), share);
      ladders_.try_emplace({work, max_q}, curve, work, held);
    }
  }
}

std::size_t RunningJobs::class_of(const TraceJob& job) {
  const bool max_q = scenario_.max_q && !job.is_protected &&
                     job.max_slowdown.value_or(max_q_slowdown) >= max_q_slowdown;
  const BudgetJob terms{.ladder = &ladders_.at({job.work, max_q}),
                        .is_protected = job.is_protected,
                        .max_slowdown = job.max_slowdown};
  const auto [entry, added] = classes_.try_emplace(
      {terms.ladder, terms.is_protected, terms.promised_rung()}, terms_.size());
  if (added) {
    terms_.push_back(terms);
    progress_.emplace_back();
  }
  return entry->second;
}

void RunningJobs::start(std::size_t index, std::size_t job_class, const TraceJob& job) {
  Progress& progress = progress_[job_class];
  progress.endings.push({progress.work + job.duration, index, job.gpus});
  terms_[job_class].gpus += job.gpus;
  limit_.idle_gpus -= job.gpus;
}

Power RunningJobs::set_caps() {
  const CapDecision decision = decide_caps(terms_, limit_);
  busy_power_ = {};
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const OperatingPoint& point = terms_[i].ladder->at(decision.rungs[i]);
    progress_[i].speed = point.speed;
    busy_power_ += terms_[i].gpus * point.power;
  }
  return limit_.fixed + limit_.idle_gpus * limit_.idle_gpu_power + busy_power_;
}

Instant RunningJobs::finish_in(const Progress& progress) const {
  if (progress.endings.empty()) return never;
  return now_ +
         std::max(progress.endings.top().at_work - progress.work, Duration{}) / progress.speed;
}

Instant RunningJobs::next_finish() const {
  Instant next = never;
  for (const Progress& progress : progress_) next = std::min(next, finish_in(progress));
  return next;
}

std::vector<std::size_t> RunningJobs::advance_to(Instant t) {
  std::vector<std::size_t> ended;
  for (std::size_t i = 0; i < progress_.size(); ++i) {
    Progress& progress = progress_[i];
    while (finish_in(progress) <= t) {
      const Ending& ending = progress.endings.top();
      ended.push_back(ending.index);
      terms_[i].gpus -= ending.gpus;
      limit_.idle_gpus += ending.gpus;
      progress.endings.pop();
    }
    progress.work += (t - now_) * progress.speed;
  }
  busy_energy_ += busy_power_ * (t - now_);
  now_ = t;
  return ended;
}

}  // namespace joulepod
