#include "apps/server/scheduler_steering.hpp"

#include "apps/config/accounting.hpp"
#include "base/core/limits.hpp"
#include "model/site/forecast.hpp"

namespace joulepod {
namespace {

/// How long a grid forecast is reused: 10 minutes at the default interval.
constexpr double intervals_in_an_outlook = 20;
/// For the controller's clock, and a job_submit.lua that was set up with another interval.
constexpr Duration grace_tolerance = 10 * units::min;

}  // namespace

SchedulerSteering::SchedulerSteering(const Config& config, const Catalog& catalog,
                                     const Fleet& fleet, Store& store, const Scheduler& scheduler)
    : config_(config),
      catalog_(catalog),
      fleet_(fleet),
      store_(store),
      scheduler_(scheduler),
      cluster_(nodes_by_system(config, catalog, {})) {
  if (config.kubernetes.enabled) suspended_jobs_.emplace(config.kubernetes);
}

Result<void> SchedulerSteering::load() {
  stored_starts_ = TRY(store_.deferred_starts());
  known_starts_ = stored_starts_;
  stored_waits_ = TRY(store_.queue_waits());
  waits_ = stored_waits_;
  return {};
}

Result<std::vector<NodesAlike>> SchedulerSteering::read_cluster() const {
  return nodes_by_system(config_, catalog_, TRY(nodes_from_sinfo()));
}

Result<void> SchedulerSteering::follow_limits(const PowerLimits& limits, const Factors& factors,
                                              Instant now) const {
  const std::string& license = config_.budget.license.value();
  PowerLimits on_cluster;
  for (const auto& [name, limit] : limits) {
    if (limit.group || limit.shadow) continue;
    PowerLimit as_it_power = limit;
    as_it_power.power = it_power_allowed(limit, factors, now);
    on_cluster[name] = as_it_power;
  }
  if (!cluster_) return Failure(cluster_.error());
  return keep_reservations(
      license,
      wanted_reservations(on_cluster, *cluster_, config_.budget, TRY(license_total(license)), now),
      now);
}

Result<void> SchedulerSteering::refresh_outlook(Instant now) {
  if (outlook_at_ && uptime() - *outlook_at_ < intervals_in_an_outlook * config_.starts.interval)
    return {};
  // The reports' factors ask the same providers, and show what is wrong with them.
  Warnings shown_elsewhere;
  const Period ahead{now, now + 2 * limits::deferral + units::day};
  Site site = TRY(configured_site(config_, {}, {ahead, now}, shown_elsewhere));
  add_grid_forecast(site);
  outlook_ = site.grid ? std::optional(site.grid->g_per_kwh.over(ahead)) : std::nullopt;
  outlook_at_ = uptime();
  return {};
}

StartRules SchedulerSteering::start_rules(const PowerLimits& limits, const Factors& factors,
                                          Instant now) const {
  int gpus = 0;
  for (const SeenNode& node : fleet_.nodes()) gpus += node.gpus();
  if (cluster_) {
    gpus = 0;
    for (const NodesAlike& kind : *cluster_) gpus += kind.count * kind.system.gpus_per_node;
  }
  StartRules rules{.most_share = config_.starts.most_share};
  if (gpus > 0) rules.cluster_gpus = gpus;
  const SleepConfig& sleep = config_.sleep;
  if (sleep.mode == SleepMode::on) rules.wake_time = sleep.shutdown_time + sleep.rules.boot_time;
  for (const auto& [name, limit] : limits) {
    if (limit.shadow || limit.group) continue;
    // In a window, a deferred job would be capped or wait for licenses.
    if (limit.until) {
      rules.closed.push_back({limit.from.value_or(now), *limit.until});
    } else if (cluster_ && gpus > 0) {
      const Power for_jobs =
          it_power_allowed(limit, factors, now) - idle_power_of(*cluster_, config_.budget);
      for (const NodesAlike& kind : *cluster_)
        rules.allow_for_limit(kind.system.gpu, gpus, for_jobs / gpus);
    }
  }
  return rules;
}

Result<std::vector<DeferredJob>> SchedulerSteering::move_starts(const StartRules& rules,
                                                                Instant now, Warnings& problems) {
  TRY(refresh_outlook(now));
  if (!outlook_) problems.emplace_back("No job is deferred, since the config's [site] has no grid");
  std::vector<QueuedJob> queue = TRY(scheduler_.queue());
  KnownStarts known_starts =
      exclude_externally_moved(queue, known_starts_, now + start_grace(config_) + grace_tolerance);

  std::vector<DeferredJob> deferred;
  for (const StartMove& move : plan_starts(queue, outlook_, rules, waits_, now)) {
    const Result<void> moved = move.job.start == move.previous_start
                                   ? Result<void>{}
                                   : scheduler_.move_start(move.job.job_id, move.job.start);
    if (!moved) {
      if (problems.empty())
        problems.push_back(
            fmt::format("Job {} keeps its start: {}", move.job.job_id, moved.error().message));
      known_starts[move.job.job_id] = move.previous_start;
      continue;
    }
    if (move.job.start <= now) continue;
    deferred.push_back(move.job);
    known_starts[move.job.job_id] = move.job.start;
  }
  known_starts_ = std::move(known_starts);
  // Until they are stored, a restart only leaves these jobs where they are.
  if (known_starts_ != stored_starts_ && store_.save_deferred_starts(known_starts_))
    stored_starts_ = known_starts_;
  return deferred;
}

void SchedulerSteering::steer(const PowerLimits& limits, const Factors& factors) {
  const Instant now = floor_to(wall_clock(), units::s);
  const bool is_due =
      followed_ != limits || !steered_at_ || uptime() - *steered_at_ >= config_.starts.interval;
  if (suspended_jobs_ && (is_due || suspended_jobs_->is_due(now)))
    steer_kubernetes(limits, factors, now);
  if (!is_due) return;
  followed_ = limits;
  steered_at_ = uptime();
  steer_slurm(limits, factors, now);
  if (waits_ != stored_waits_ && store_.save_queue_waits(waits_)) stored_waits_ = waits_;
}

void SchedulerSteering::steer_kubernetes(const PowerLimits& limits, const Factors& factors,
                                         Instant now) {
  Warnings problems;
  // Jobs must start whether or not the grid is known.
  if (const Result<void> refreshed = refresh_outlook(now); !refreshed)
    problems.push_back("The grid's forecast is not renewed: " + refreshed.error().message);
  std::vector<DeferredJob> deferred =
      suspended_jobs_->follow(outlook_, start_rules(limits, factors, now), waits_, now, problems);
  const std::lock_guard lock(mutex_);
  deferred_[SchedulerKind::kubernetes] = std::move(deferred);
  problems_[SchedulerKind::kubernetes] = std::move(problems);
}

void SchedulerSteering::steer_slurm(const PowerLimits& limits, const Factors& factors,
                                    Instant now) {
  // A cluster that has only Kubernetes may set [starts] too.
  const bool moves_starts =
      config_.starts.enabled && (!suspended_jobs_ || scheduler_.can_be_asked());
  const bool uses_slurm = moves_starts || config_.budget.license;
  if (uses_slurm && !config_.accounting.hardware.empty()) cluster_ = read_cluster();
  Warnings problems;
  auto deferred = moves_starts ? move_starts(start_rules(limits, factors, now), now, problems)
                               : std::vector<DeferredJob>{};
  if (!deferred) problems.push_back("No start is moved: " + deferred.error().message);
  if (config_.budget.license) {
    const Result<void> followed = follow_limits(limits, factors, now);
    if (!followed)
      problems.push_back("Slurm's reservations do not follow the limits: " +
                         followed.error().message);
  }
  const std::lock_guard lock(mutex_);
  deferred_[SchedulerKind::slurm] = std::move(deferred).value_or(std::vector<DeferredJob>{});
  problems_[SchedulerKind::slurm] = std::move(problems);
}

void SchedulerSteering::add_to(BudgetStatus& status) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [scheduler, jobs] : deferred_)
    std::ranges::copy(jobs, std::back_inserter(status.deferred));
  for (const auto& [scheduler, problems] : problems_) {
    for (const std::string& problem : problems)
      status.alarms.push_back({AlarmKind::slurm, AlarmLevel::warning, problem});
  }
}

}  // namespace joulepod
