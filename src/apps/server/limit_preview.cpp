#include "apps/server/limit_preview.hpp"

#include "base/formats/host_list.hpp"
#include "base/formats/human.hpp"
#include "operation/budget/mean_limit.hpp"
#include "operation/budget/shares.hpp"

namespace joulepod {
namespace {

constexpr Power unlimited = 1e12 * units::W;

struct Slowdowns {
  int busy_gpus = 0;
  int capped_gpus = 0;
  double mean = 0;
  double worst = 0;
};

/// What the first scope's limit adds to the slowdowns that the other limits give its jobs.
Slowdowns slowdowns_under(std::span<const BudgetNode> nodes, std::vector<Scope> scopes) {
  const Shares shares = share_out(nodes, scopes);
  scopes.front().limit = unlimited;
  const Shares without = share_out(nodes, scopes);
  Slowdowns found;
  for (const auto& [index, gpus] : shares.scopes.front().jobs) {
    const JobShare& job = shares.jobs[index];
    const JobShare& otherwise = without.jobs[index];
    found.busy_gpus += gpus;
    if (!job.held_by || job.rung >= otherwise.rung) continue;
    const double slowdown = (1 + job.slowdown()) / (1 + otherwise.slowdown()) - 1;
    found.capped_gpus += gpus;
    found.mean += gpus * slowdown;
    found.worst = std::max(found.worst, slowdown);
  }
  found.mean /= std::max(1, found.busy_gpus);
  return found;
}

std::vector<BudgetNode> with_every_gpu_busy(std::vector<BudgetNode> nodes) {
  for (BudgetNode& node : nodes) {
    for (BudgetGpu& gpu : node.gpus) {
      if (gpu.job.empty()) gpu.job = "a job on " + node.name;
      gpu.terms.drawn_rung = BudgetJob{}.drawn_rung;
      gpu.terms.needed_rung = BudgetJob{}.needed_rung;
    }
  }
  return nodes;
}

/// What the GPU is seen to draw stays, in the new ladder's rungs.
void move_to_ladder(const SpeedLadder& ladder, BudgetJob& terms) {
  for (int* rung : {&terms.drawn_rung, &terms.needed_rung}) {
    const bool is_known = *rung < terms.ladder->top();
    *rung = is_known ? ladder.rung_for(terms.ladder->cap(*rung)) : BudgetJob{}.drawn_rung;
  }
  terms.ladder = &ladder;
}

}  // namespace

Power it_power_allowed(const PowerLimit& limit, const Factors& factors, Instant now) {
  if (limit.on == Metered::it) return limit.power;
  const Instant first = std::max(now, limit.from.value_or(now));
  double pue = 1;
  Instant end = factors.end;
  for (auto stretch = factors.stretches.rbegin(); stretch != factors.stretches.rend(); ++stretch) {
    if (first + units::h > factors.end || (stretch->begin < first + units::h && end > first))
      pue = std::max(pue, stretch->pue);
    end = stretch->begin;
  }
  return limit.power / pue;
}

SettingsTrial::SettingsTrial(const NodeAccounts& accounts, const ClusterSettings& settings,
                             const BudgetConfig& config, const Factors& factors, Instant now)
    : accounts_(accounts),
      settings_(settings),
      config_(config),
      factors_(factors),
      now_(now),
      nodes_(accounts.nodes().begin(), accounts.nodes().end()) {
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (accounts.seen(i).known) indices_[nodes_[i].name] = i;
  }
  for (const auto& [name, power] : settings.reserved) {
    if (indices_.try_emplace(name, nodes_.size()).second)
      nodes_.push_back({.name = name, .reserved = power});
  }
}

Scope SettingsTrial::scope_of(const PowerLimit& limit) const {
  Scope scope{.limit = it_power_allowed(limit, factors_, now_), .period = limit.time_left(now_)};
  if (!limit.group) {
    scope.other = config_.other_power;
    for (const auto& [name, index] : indices_) scope.nodes.push_back(index);
    return scope;
  }
  for (const std::string& name : members_of(settings_.groups.at(*limit.group))) {
    if (indices_.contains(name)) scope.nodes.push_back(indices_.at(name));
  }
  return scope;
}

/// Before any node has reported, a limit should still have room for one. Sleeping nodes count as
/// awake, or a limit that is set at night could keep them off by day.
Power SettingsTrial::floor_of(const Scope& scope) const {
  return scope.floor_awake(nodes_) + (scope.nodes.empty() ? accounts_.smallest_node() : Power{});
}

LimitPreview SettingsTrial::preview(const std::string& name) const {
  const PowerLimit& limit = settings_.limits.at(name);
  std::vector<Scope> scopes{scope_of(limit)};
  std::vector<std::optional<Duration>> spans{limit.average};
  const Instant start = scopes.front().period.begin;
  for (const auto& [other_name, other] : settings_.limits) {
    if (other_name == name || other.shadow || !other.holds_at(start)) continue;
    scopes.push_back(scope_of(other));
    spans.push_back(other.average);
  }
  const Scope& scope = scopes.front();
  NodeDraws draws = accounts_.draws();
  draws.resize(nodes_.size());
  std::vector<Scope> allowed = scopes;
  estimate_allowances(nodes_, draws, spans, allowed);
  const Slowdowns present = slowdowns_under(nodes_, allowed);
  const Slowdowns full = slowdowns_under(with_every_gpu_busy(nodes_), scopes);
  const NodesDraw draw = accounts_.draw_of(scope.nodes);
  return {.nodes = static_cast<int>(scope.nodes.size()),
          .it_limit = scope.limit,
          .floor = floor_of(scope),
          .reachable = floor_of(scope) <= scope.limit,
          .drawn = draw.known ? std::optional(*draw.known + scope.other) : std::nullopt,
          .unknown_nodes = draw.unknown_nodes,
          .busy_gpus = present.busy_gpus,
          .capped_gpus = present.capped_gpus,
          .slowdown = present.mean,
          .worst_slowdown = present.worst,
          .full_load_slowdown = full.busy_gpus > 0 ? std::optional(full.mean) : std::nullopt};
}

GpuCaps SettingsTrial::caps_with(const GpuLadders& ladders, TrialLoad load) const {
  std::vector<Scope> scopes;
  std::vector<std::optional<Duration>> spans;
  for (const auto& [name, limit] : settings_.limits) {
    if (limit.shadow || !limit.holds_at(now_)) continue;
    scopes.push_back(scope_of(limit));
    spans.push_back(limit.average);
  }
  if (scopes.empty()) return {};
  std::vector<BudgetNode> nodes = load == TrialLoad::full ? with_every_gpu_busy(nodes_) : nodes_;
  for (BudgetNode& node : nodes) {
    for (BudgetGpu& gpu : node.gpus) {
      if (gpu.terms.ladder != nullptr && ladders.contains(gpu.uuid))
        move_to_ladder(*ladders.at(gpu.uuid), gpu.terms);
    }
  }
  if (load == TrialLoad::present) {
    NodeDraws draws = accounts_.draws();
    draws.resize(nodes.size());
    estimate_allowances(nodes, draws, spans, scopes);
  }
  const Shares shares = share_out(nodes, scopes);
  GpuCaps caps;
  for (std::size_t node = 0; node < shares.job_of_gpu.size(); ++node) {
    for (std::size_t gpu = 0; gpu < shares.job_of_gpu[node].size(); ++gpu) {
      const int job = shares.job_of_gpu[node][gpu];
      if (job != no_job && shares.jobs[job].held_by)
        caps[nodes[node].gpus[gpu].uuid] = shares.jobs[job].cap();
    }
  }
  return caps;
}

Result<void> SettingsTrial::check_against(const SettingsTrial& before) const {
  for (const auto& [name, limit] : settings_.limits) {
    if (limit.shadow || limit.has_ended(now_)) continue;
    const Scope scope = scope_of(limit);
    const Power floor = floor_of(scope);
    if (floor <= scope.limit) continue;
    const auto old = before.settings_.limits.find(name);
    const bool is_the_same = old != before.settings_.limits.end() && old->second == limit;
    if (is_the_same && floor <= before.floor_of(before.scope_of(limit))) continue;

    std::vector<std::string> silent;
    for (const std::size_t node : scope.nodes) {
      if (!nodes_[node].answering && !nodes_[node].standby) silent.push_back(nodes_[node].name);
    }
    return needs_force(
        "nothing is changed: the limit {} would allow {} of IT power, but caps reach only {}{}. "
        "Every GPU would drop to its lowest cap{}; if you mean that, give --force (\"force\": true "
        "in the API)",
        name, format(scope.limit), format(floor),
        silent.empty() ? "" : ", with no answer from " + compress_hosts(silent),
        config_.suspend_partitions.empty()
            ? ""
            : ", and jobs in " + join(config_.suspend_partitions, ", ") + " may be suspended");
  }
  return {};
}

}  // namespace joulepod
