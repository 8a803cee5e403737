#include "apps/server/budget_keeper.hpp"

#include <utility>

#include "apps/server/compliance_sample.hpp"
#include "apps/server/sleeping_watts.hpp"
#include "base/formats/human.hpp"

namespace joulepod {
namespace {

constexpr Duration history_interval = 30 * units::s;
/// How often to decide when no report has changed, so as to follow the clock and the readings.
constexpr Duration quiet_interval = units::s;
/// Agents try again at least every 10 s.
constexpr Duration time_to_reconnect = 12 * units::s;

bool is_active(const LimitStatus& status) {
  return status.state != LimitState::scheduled && status.state != LimitState::ended;
}

}  // namespace

Result<void> BudgetKeeper::load(const PowerLimits& limits) {
  adopt(limits);
  waits_until_ = fleet_.now().uptime + time_to_reconnect;
  TRY(compliance_.load(limits, fleet_.now().wall));
  return accounts_.load();
}

void BudgetKeeper::adopt(const PowerLimits& limits) {
  limits_ = limits;
  waits_until_ = {};
  labels_.clear();
  std::map<std::string, MeanLimit> earlier_means = std::exchange(means_, {});
  for (const auto& [name, limit] : limits) {
    labels_[name] = {.reason = fmt::format("the limit {} of {}", name, format(limit.power)),
                     .history_key = name + ' ' + compact(to_record(limit)),
                     .version = version_of(limit)};
    if (!limit.average) continue;
    const std::string& key = labels_[name].history_key;
    means_.insert(earlier_means.extract(key));
    means_.try_emplace(key, *limit.average);
  }
}

Instant BudgetKeeper::refresh_accounts() {
  const Moment now = fleet_.now();
  if (accounts_.refresh(now.uptime)) decided_at_.reset();
  return now.wall;
}

LimitPreview BudgetKeeper::preview(const ClusterSettings& settings, const std::string& name,
                                   const Factors& factors) {
  return SettingsTrial(accounts_, settings, config_, factors, refresh_accounts()).preview(name);
}

CapsTrial BudgetKeeper::preview_caps(const ClusterSettings& settings, const GpuLadders& ladders,
                                     TrialLoad load, const Factors& factors) {
  if (settings.limits.empty()) return {};
  const SettingsTrial trial(accounts_, settings, config_, factors, refresh_accounts());
  return {.before = trial.caps_with({}, load), .after = trial.caps_with(ladders, load)};
}

Result<void> BudgetKeeper::check_change(const ClusterSettings& present, const ClusterSettings& next,
                                        const Factors& factors) {
  const Instant now = refresh_accounts();
  return SettingsTrial(accounts_, next, config_, factors, now)
      .check_against(SettingsTrial(accounts_, present, config_, factors, now));
}

WakeRoom BudgetKeeper::wake_room(const Factors& factors) {
  return room_to_wake(accounts_, prepare_round(factors, refresh_accounts()).enforced.scopes);
}

std::vector<std::string> BudgetKeeper::nodes_not_cleared_to_wake(const Factors& factors) {
  Round round = prepare_round(factors, refresh_accounts());
  apply_means(round);
  return not_cleared_to_wake(accounts_, round.enforced.scopes);
}

BudgetKeeper::Round BudgetKeeper::prepare_round(const Factors& factors, Instant now) const {
  Round round;
  if (!limits_.empty()) round.draws = accounts_.draws();
  for (const auto& [name, limit] : limits_) {
    const Scope scope{.reason = labels_.at(name).reason,
                      .limit = it_power_allowed(limit, factors, now),
                      .other = limit.group ? Power{} : config_.other_power,
                      .nodes = accounts_.members(limit.group),
                      .period = limit.time_left(now)};
    round.scopes.push_back(scope);
    round.status.limits.push_back(
        {.name = name,
         .limit = limit,
         .version = labels_.at(name).version,
         .state = limit.has_ended(now) ? LimitState::ended : LimitState::scheduled,
         .nodes = static_cast<int>(scope.nodes.size()),
         .it_limit = scope.limit});
    if (limit.holds_at(now)) round.with_shadows.add(name, scope);
    if (limit.shadow || limit.has_ended(now)) continue;
    if (limit.holds_at(now)) round.enforced.add(name, scope);
    round.shared_index[name] = round.shared.size();
    round.shared.push_back({.scope = scope,
                            .shared = it_power_allowed(limit, factors, factors.end),
                            .from = limit.from,
                            .until = limit.until,
                            .in_force = limit.holds_at(now)});
  }
  round.limits_in_force = round.enforced.scopes.size();
  return round;
}

void BudgetKeeper::record_draws(Round& round, const Moment& now) {
  for (std::size_t i = 0; i < round.scopes.size(); ++i) {
    LimitStatus& each = round.status.limits[i];
    if (!each.limit.average || !each.limit.holds_at(now.wall)) continue;
    const ScopeDraw draw = draw_in(round.scopes[i], accounts_.nodes(), round.draws);
    each.counted = draw.counted;
    if (each.limit.from > now.wall) continue;
    MeanLimit& mean = means_.at(labels_.at(each.name).history_key);
    mean.record(draw, now.uptime);
    each.mean = mean.mean();
  }
}

void BudgetKeeper::apply_means(Round& round) {
  if (means_.empty()) return;
  Allocation& enforced = round.enforced;
  std::vector<MeanLimit*> means;
  means.reserve(enforced.names.size());
  for (const std::string& name : enforced.names) {
    const auto mean = means_.find(labels_.at(name).history_key);
    means.push_back(mean == means_.end() ? nullptr : &mean->second);
  }
  apply_allowances(accounts_.nodes(), round.draws, means, enforced.scopes);
  for (std::size_t i = 0; i < means.size(); ++i)
    round.shared[round.shared_index.at(enforced.names[i])].scope.limit = enforced.scopes[i].limit;
}

void BudgetKeeper::add_ramps(Round& round, const Moment& now) {
  Allocation& enforced = round.enforced;
  for (const std::string& name : enforced.names) enforced_.erase(labels_.at(name).history_key);
  for (const auto& [key, gone] : std::exchange(enforced_, {}))
    ramps_.push_back({.from = gone, .began = now.uptime});

  for (const Ramp& ramp : std::exchange(ramps_, {})) {
    Scope scope{.reason = ramp.from.reason,
                .other = ramp.from.group ? Power{} : config_.other_power,
                .nodes = accounts_.members(ramp.from.group),
                .period = {now.wall, now.wall + config_.ramp}};
    const auto limit = ramp.limit_on(scope, accounts_.nodes(), config_.ramp, now.uptime);
    const auto is_tighter = [&](const Scope& other) {
      return other.nodes == scope.nodes && other.limit <= limit;
    };
    if (!limit || std::ranges::any_of(round.limit_scopes(), is_tighter)) continue;
    scope.limit = *limit;
    enforced.add(ramp.from.name, scope);
    round.status.ramps.push_back({.limit = ramp.from.name,
                                  .allows = *limit,
                                  .until = now.wall + (ramp.began + config_.ramp - now.uptime)});
    ramps_.push_back(ramp);
  }
}

void BudgetKeeper::remember_enforced(const Round& round) {
  for (std::size_t i = 0; i < round.limits_in_force; ++i) {
    const std::string& name = round.enforced.names[i];
    const Scope& scope = round.enforced.scopes[i];
    enforced_[labels_.at(name).history_key] = {
        .name = name,
        .reason = scope.reason,
        .group = limits_.at(name).group,
        .limit = scope.limit,
        .spare = std::max(Power{}, scope.limit - round.enforced.shares.scopes[i].floor)};
  }
}

std::vector<UnreachableLimit> BudgetKeeper::find_unreachable(const Round& round) const {
  std::vector<UnreachableLimit> found;
  for (std::size_t i = 0; i < round.scopes.size(); ++i) {
    const LimitStatus& each = round.status.limits[i];
    if (!each.limit.force || each.limit.shadow || each.floor <= each.it_limit) continue;
    found.push_back(unreachable_limit(each.name, round.scopes[i], each.limit.average.has_value(),
                                      accounts_.nodes(), round.draws));
  }
  return found;
}

void BudgetKeeper::record_compliance(Round& round, const Moment& now) {
  std::vector<LimitStatus>& limits = round.status.limits;
  compliance_.follow(limits_, now, [&](const std::string& name) {
    const LimitStatus& limit = *std::ranges::find(limits, name, &LimitStatus::name);
    return compliance_sample(limit, round.enforced, accounts_, round.draws, round.status.suspended);
  });
  for (LimitStatus& each : limits) {
    if (const ComplianceRecord* record = compliance_.record_of(each.name))
      each.compliance = record->summary();
  }
}

/// A server that has just started must count each node that has not reconnected at its worst case.
/// Deciding then would throttle the first nodes to return, so it waits; the previous server's
/// budget caps keep the limits meanwhile.
bool BudgetKeeper::waits_for_nodes(const Round& round, Duration uptime) const {
  if (uptime >= waits_until_) return false;
  return std::ranges::any_of(round.shared, [&](const SharedLimit& limit) {
    return std::ranges::any_of(limit.scope.nodes, [&](std::size_t index) {
      const BudgetNode& node = accounts_.nodes()[index];
      return !node.standby && (!node.account.trusted || node.may_be_alone);
    });
  });
}

void BudgetKeeper::send_budget_caps(Round& round, const EvenShares& even, Instant now) {
  Allocation& enforced = round.enforced;
  for (std::size_t i = 0; i < even.fallbacks.size(); ++i) {
    std::optional<BudgetCaps>& budget_caps = enforced.shares.node_caps[i];
    if (!budget_caps || (!budget_caps->in_force() && even.fallbacks[i].shares.empty())) continue;
    budget_caps->fallback = even.fallbacks[i];
    leave_time_to_ramp(config_.ramp, now, budget_caps->fallback);
  }
  const auto send = [&](bool may_raise) {
    return accounts_.send(
        next_budget_caps(accounts_.nodes(), enforced.scopes, enforced.shares, may_raise),
        !may_raise);
  };
  if (const auto sent = send(/*may_raise=*/true); !sent) {
    static_cast<void>(send(/*may_raise=*/false));
    round.status.alarms.push_back(
        {AlarmKind::store, AlarmLevel::warning, "No cap is raised, since " + sent.error().message});
  }
}

void BudgetKeeper::renew_leases(const Round& round, Duration uptime) {
  std::set<std::string> refused;
  for (const Scope& scope : round.limit_scopes()) {
    if (scope.worst_case(accounts_.nodes()) <= scope.limit) continue;
    for (const std::size_t node : scope.nodes) refused.insert(accounts_.nodes()[node].name);
  }
  fleet_.renew_leases(uptime, refused);
}

void BudgetKeeper::add_shadow_jobs(Round& round) const {
  std::vector<std::optional<Duration>> spans;
  spans.reserve(round.with_shadows.names.size());
  for (const std::string& name : round.with_shadows.names)
    spans.push_back(limits_.at(name).average);
  estimate_allowances(accounts_.nodes(), round.draws, spans, round.with_shadows.scopes);
  round.with_shadows.shares = share_out(accounts_.nodes(), round.with_shadows.scopes);
  for (CappedJob& job : capped_jobs(round.with_shadows)) {
    job.shadow = limits_.at(job.limit).shadow;
    if (job.shadow) round.status.jobs.push_back(std::move(job));
  }
}

void BudgetKeeper::evaluate_limits(Round& round, const EvenShares& even, bool waiting,
                                   Instant now) const {
  BudgetStatus& status = round.status;
  std::set<std::size_t> covered;
  for (const Scope& scope : round.limit_scopes())
    covered.insert(scope.nodes.begin(), scope.nodes.end());
  std::ranges::move(accounts_.alarms_of(covered), std::back_inserter(status.alarms));
  if (const auto stray = accounts_.stray_caps(covered); stray && !waiting)
    status.alarms.push_back(*stray);

  for (std::size_t i = 0; i < round.scopes.size(); ++i) {
    const Scope& scope = round.scopes[i];
    LimitStatus& each = status.limits[i];
    each.worst_case = scope.worst_case(accounts_.nodes());
    const NodesDraw draw = accounts_.draw_of(scope.nodes);
    if (draw.known) each.known_draw = *draw.known + scope.other;
    each.unknown_nodes = draw.unknown_nodes;
    if (draw.unknown_nodes == 0) each.drawn = each.known_draw;
    const auto shared = round.shared_index.find(each.name);
    const SharesOutlook outlook =
        shared == round.shared_index.end() ? SharesOutlook{} : even.outlooks[shared->second];
    each.kept_alone = outlook.kept_alone;
    if (!each.limit.holds_at(now)) continue;
    if (waiting && !each.limit.shadow) {
      each.state = each.worst_case <= scope.limit && outlook.confirmed ? LimitState::met
                                                                       : LimitState::lowering;
      continue;
    }
    const bool overdue =
        std::ranges::any_of(scope.nodes, [&](std::size_t node) { return accounts_.overdue(node); });
    evaluate_limit(each.limit.shadow ? round.with_shadows : round.enforced,
                   {.overdue = overdue,
                    .shares_confirmed = outlook.confirmed,
                    .not_answering = accounts_.not_answering(scope.nodes)},
                   each, status.alarms);
  }
  std::ranges::stable_sort(status.jobs, std::greater{}, &CappedJob::gpus);
  std::ranges::stable_sort(status.alarms, {}, &Alarm::severity);
  status.simulated = accounts_.any_simulated();
}

void BudgetKeeper::decide(const PowerLimits& limits, const Factors& factors) {
  const Moment now = fleet_.now();
  const bool changed = limits != limits_;
  const Duration interval = std::min(quiet_interval, config_.lease / replies_in_a_lease);
  const bool due = changed || !decided_at_ || now.uptime - *decided_at_ >= interval;
  if (!due && limits.empty() && ramps_.empty()) return;
  const bool accounts_changed = accounts_.refresh(now.uptime);
  if (!accounts_changed && !due) return;
  if (changed) adopt(limits);
  decided_at_ = now.uptime;

  Round round = prepare_round(factors, now.wall);
  round.status.suspended = suspended();
  const bool waiting = waits_for_nodes(round, now.uptime);
  if (!waiting) record_draws(round, now);
  accounts_.forget_rises();
  apply_means(round);
  add_ramps(round, now);
  round.enforced.shares = share_out(accounts_.nodes(), round.enforced.scopes);
  const EvenShares even = share_evenly(accounts_.nodes(), round.shared, config_.lease);
  if (waiting) {
    // Send nothing, but store what the nodes have reported so far, in case this server stops too.
    static_cast<void>(accounts_.send({}, /*lowerings_only=*/false));
  } else {
    waits_until_ = {};
    send_budget_caps(round, even, now.wall);
    remember_enforced(round);
    round.status.jobs = capped_jobs(round.enforced);
  }
  renew_leases(round, now.uptime);
  if (round.with_shadows.names.size() > round.limits_in_force) add_shadow_jobs(round);
  evaluate_limits(round, even, waiting, now.wall);
  if (!waiting) keep_history(round.status, now);
  record_compliance(round, now);
  audit_new_alarms(round.status.alarms);
  auto unreachable = waiting ? std::nullopt : std::optional(find_unreachable(round));
  const std::lock_guard lock(mutex_);
  unreachable_ = std::move(unreachable);
  status_ = std::move(round.status);
}

void BudgetKeeper::keep_history(BudgetStatus& status, const Moment& now) {
  if (!status.limits.empty() && now.uptime - sampled_at_ >= history_interval) {
    sampled_at_ = now.uptime;
    std::map<std::string, LimitHistory> samples;
    for (const LimitStatus& each : status.limits) {
      if (is_active(each))
        samples[labels_.at(each.name).history_key] = {
            .samples = 1,
            .capping_samples = each.capped_gpus > 0 ? 1 : 0,
            .slowdown_sum = each.slowdown.value(),
            .peak = each.drawn};
    }
    if (auto sums = store_.add_limit_samples(samples, now.wall)) history_ = std::move(*sums);
  }
  for (LimitStatus& each : status.limits) {
    const auto found = history_.find(labels_.at(each.name).history_key);
    if (found == history_.end()) continue;
    const auto samples = static_cast<double>(found->second.samples);
    each.day_capping_share = static_cast<double>(found->second.capping_samples) / samples;
    each.day_slowdown = found->second.slowdown_sum / samples;
    each.day_peak = found->second.peak;
  }
}

void BudgetKeeper::audit_new_alarms(const std::vector<Alarm>& alarms) {
  std::set<std::pair<AlarmKind, std::string>> audited;
  for (const Alarm& alarm : alarms) {
    if (alarm.severity != AlarmLevel::error) continue;
    const std::pair key{alarm.kind, alarm.limit + alarm.nodes};
    if (!audited_.contains(key)) {
      const auto stored = store_.audit({.who = "the budget",
                                        .action = AuditAction::alarm,
                                        .target = key.second,
                                        .after = alarm.message});
      if (!stored) continue;
    }
    audited.insert(key);
  }
  audited_ = std::move(audited);
}

BudgetStatus BudgetKeeper::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::optional<std::vector<UnreachableLimit>> BudgetKeeper::unreachable_limits() const {
  const std::lock_guard lock(mutex_);
  return unreachable_;
}

void BudgetKeeper::set_suspended(std::vector<SuspendedJob> jobs) {
  const std::lock_guard lock(mutex_);
  suspended_ = std::move(jobs);
}

std::vector<SuspendedJob> BudgetKeeper::suspended() const {
  const std::lock_guard lock(mutex_);
  return suspended_;
}

}  // namespace joulepod
