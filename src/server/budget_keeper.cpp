#include "server/budget_keeper.hpp"

#include "formats/human.hpp"

namespace joulepod {
namespace {

constexpr Duration history_interval = 30 * units::s;
/// With no news, a decision only follows the clock and the readings.
constexpr Duration quiet_interval = units::s;

bool is_judged(const LimitStatus& status) {
  return status.state != LimitState::scheduled && status.state != LimitState::ended;
}

}  // namespace

Power it_power_allowed(const PowerLimit& limit, const Factors& factors, Instant now) {
  if (limit.on == Metered::it) return limit.power;
  const Instant first = std::max(now, limit.from.value_or(now));
  double pue = 1;
  Instant end = factors.end;
  for (auto stretch = factors.stretches.rbegin(); stretch != factors.stretches.rend();
       end = stretch++->begin) {
    if (first + units::h > factors.end || (stretch->begin < first + units::h && end > first))
      pue = std::max(pue, stretch->pue);
  }
  return limit.power / pue;
}

void BudgetKeeper::adopt(const PowerLimits& limits) {
  limits_ = limits;
  wordings_.clear();
  for (const auto& [name, limit] : limits) {
    wordings_[name] = {fmt::format("the limit {} of {}", name, format(limit.power)),
                       name + ' ' + compact(to_record(limit))};
  }
}

Scope BudgetKeeper::scope_of(const LimitStatus& status) const {
  const std::optional<std::string>& group = status.limit.group;
  return {wordings_.at(status.name).reason, status.it_limit, group ? Power{} : config_.other_power,
          accounts_.members(group)};
}

void BudgetKeeper::measure(const Scope& scope, LimitStatus& status) const {
  status.nodes = static_cast<int>(scope.nodes.size());
  status.bound = scope.bound(accounts_.nodes());
  if (!scope.nodes.empty()) status.drawn = scope.other;
  for (const std::size_t node : scope.nodes) {
    const std::optional<Power> own = accounts_.seen(node).it_power();
    status.drawn = status.drawn && own ? std::optional(*status.drawn + *own) : std::nullopt;
  }
}

void BudgetKeeper::enforce(SharedOut& enforced, BudgetStatus& status) {
  enforced.shares = share_out(accounts_.nodes(), enforced.scopes);
  const auto send = [&](bool may_raise) {
    return accounts_.send(
        next_ceilings(accounts_.nodes(), enforced.scopes, enforced.shares, may_raise), !may_raise);
  };
  if (const auto sent = send(true); !sent) {
    static_cast<void>(send(false));
    status.alarms.push_back(
        {AlarmKind::store, AlarmLevel::warning, "No cap is raised, since " + sent.error().message});
  }
  status.jobs = capped_jobs(enforced);
  std::set<std::size_t> covered;
  for (const Scope& scope : enforced.scopes) covered.insert(scope.nodes.begin(), scope.nodes.end());
  std::ranges::move(accounts_.alarms_of(covered), std::back_inserter(status.alarms));
}

void BudgetKeeper::add_shadow_jobs(SharedOut& with_shadows, BudgetStatus& status) const {
  with_shadows.shares = share_out(accounts_.nodes(), with_shadows.scopes);
  for (CappedJob& job : capped_jobs(with_shadows)) {
    job.shadow = limits_.at(job.limit).shadow;
    if (job.shadow) status.jobs.push_back(std::move(job));
  }
}

void BudgetKeeper::decide(const PowerLimits& limits, const Factors& factors) {
  const bool changed = limits != limits_;
  const bool due = changed || uptime() - decided_at_ >= quiet_interval;
  if (!due && limits.empty()) return;
  if (!accounts_.refresh() && !due) return;
  if (changed) adopt(limits);
  decided_at_ = uptime();
  const Instant now = wall_clock();
  BudgetStatus status;
  std::vector<Scope> scopes;
  SharedOut enforced;
  SharedOut with_shadows;
  for (const auto& [name, limit] : limits) {
    LimitStatus& each = status.limits.emplace_back(
        LimitStatus{name, limit, limit.has_ended(now) ? LimitState::ended : LimitState::scheduled});
    each.it_limit = it_power_allowed(limit, factors, now);
    scopes.push_back(scope_of(each));
    for (SharedOut* outcome : {&enforced, &with_shadows}) {
      if (!limit.holds_at(now) || (limit.shadow && outcome == &enforced)) continue;
      outcome->scopes.push_back(scopes.back());
      outcome->names.push_back(name);
    }
  }
  enforce(enforced, status);
  if (with_shadows.names != enforced.names) add_shadow_jobs(with_shadows, status);

  for (std::size_t i = 0; i < scopes.size(); ++i) {
    LimitStatus& each = status.limits[i];
    measure(scopes[i], each);
    const bool overdue = std::ranges::any_of(
        scopes[i].nodes, [&](std::size_t node) { return accounts_.overdue(node); });
    if (each.limit.holds_at(now))
      judge_limit(each.limit.shadow ? with_shadows : enforced, overdue, each, status.alarms);
  }
  std::ranges::stable_sort(status.jobs, std::greater{}, &CappedJob::gpus);
  std::ranges::stable_sort(status.alarms, {}, &Alarm::severity);
  for (std::size_t i = 0; i < accounts_.nodes().size(); ++i)
    status.simulated =
        status.simulated || (accounts_.seen(i).report && accounts_.seen(i).report->simulated);
  keep_history(status);
  audit_new_alarms(status.alarms);
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
}

void BudgetKeeper::keep_history(BudgetStatus& status) {
  if (!status.limits.empty() && uptime() - sampled_at_ >= history_interval) {
    sampled_at_ = uptime();
    std::map<std::string, LimitHistory> samples;
    for (const LimitStatus& each : status.limits) {
      if (is_judged(each))
        samples[wordings_.at(each.name).history_key] = {1, each.capped_gpus > 0 ? 1 : 0,
                                                        each.slowdown.value(), each.drawn};
    }
    if (auto sums = store_.add_limit_samples(samples, wall_clock())) history_ = std::move(*sums);
  }
  for (LimitStatus& each : status.limits) {
    const auto found = history_.find(wordings_.at(each.name).history_key);
    if (found == history_.end()) continue;
    const auto samples = static_cast<double>(found->second.samples);
    each.day_capping_share = static_cast<double>(found->second.capping_samples) / samples;
    each.day_slowdown = found->second.slowdown_sum / samples;
    each.day_peak = found->second.peak;
  }
}

void BudgetKeeper::audit_new_alarms(const std::vector<Alarm>& alarms) {
  std::set<std::pair<AlarmKind, std::string>> sounding;
  for (const Alarm& alarm : alarms) {
    if (alarm.severity != AlarmLevel::error) continue;
    const std::pair key{alarm.kind, alarm.limit + alarm.nodes};
    if (audited_.contains(key) ||
        store_.audit({"the budget", "alarm", key.second, nullptr, alarm.message}))
      sounding.insert(key);
  }
  audited_ = std::move(sounding);
}

BudgetStatus BudgetKeeper::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace joulepod
