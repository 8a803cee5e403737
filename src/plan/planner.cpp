#include "plan/planner.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/limits.hpp"
#include "formats/human.hpp"
#include "plan/start_search.hpp"

namespace joulepod {
namespace {

constexpr std::size_t frontier_length = 6;

/// An option with a start.
struct Candidate {
  const Option* option = nullptr;
  Instant start;
  double score = 0;

  [[nodiscard]] Instant finish() const { return start + option->load.duration(); }
};

Option option_of(const Job& job, const Cluster& cluster, const LayoutSearch& search,
                 const Configuration& configuration, Profile profile) {
  const PowerCurve& curve = cluster.system.gpu.curve;
  const JobLoad load = job_load(job, configuration.step, configuration.gpus, cluster,
                                Pace(curve, throttle_for(profile, curve)));
  return {configuration, profile, load, ceil_to(search.low * load.duration(), units::s),
          ceil_to(search.high * load.duration(), units::s)};
}

std::vector<Option> all_options(const PlanRequest& request, const LayoutSearch& search) {
  // MAX-P is the same point on the curve as the default, so it could never win.
  const auto profiles = request.profile ? std::vector{*request.profile}
                                        : std::vector{Profile::standard, Profile::max_q_training};
  std::vector<Option> options;
  for (const Configuration& configuration : search.configurations) {
    for (const Profile profile : profiles) {
      options.push_back(option_of(request.job, request.cluster, search, configuration, profile));
    }
  }
  return options;
}

std::string summary(const Option& option) {
  return fmt::format("{} GPUs, {}", option.configuration.gpus, name_of(option.profile));
}

bool within_power_limit(const Option& option, const Goal& goal) {
  return !goal.power_limit || option.load.peak_power() <= *goal.power_limit;
}

bool on_time(const Option& option, const Goal& goal) {
  return option.longest <= limits::planning_window &&
         latest_start(goal, option.longest) >= goal.earliest;
}

Result<std::vector<Option>> feasible_options(std::vector<Option> options, const Goal& goal) {
  const auto peak = [](const Option& option) { return option.load.peak_power(); };
  const Option leanest = std::ranges::min(options, {}, peak);
  if (std::erase_if(options, [&](const Option& o) { return !within_power_limit(o, goal); }) > 0 &&
      options.empty()) {
    return bad_input("no plan stays under {}; the nearest limit that works is {:g}kW ({})",
                     format(*goal.power_limit), std::ceil(peak(leanest) / units::kW * 10) / 10,
                     summary(leanest));
  }
  const Option fastest = std::ranges::min(options, {}, &Option::longest);
  std::erase_if(options, [&](const Option& option) { return !on_time(option, goal); });
  if (!options.empty()) return options;
  if (fastest.longest > limits::planning_window) {
    return bad_input(
        "the fastest plan ({}) takes {}, past the limit of {}; use more GPUs or fewer tokens",
        summary(fastest), format(fastest.load.duration()), format(limits::planning_window));
  }
  return bad_input(
      "no plan finishes by {} UTC; the fastest{} ({}) takes {}, and up to {}, so the nearest "
      "deadline that works is {}",
      format_time(*goal.deadline), goal.power_limit ? " under the power limit" : "",
      summary(fastest), format(fastest.load.duration()), format(fastest.longest),
      format_rfc3339(goal.earliest + fastest.longest));
}

/// Keeps, soonest first, the candidates that score clearly lower than all that finish before them.
void keep_frontier(std::vector<Candidate>& candidates) {
  std::ranges::stable_sort(candidates, {},
                           [](const Candidate& c) { return std::pair(c.finish(), c.score); });
  std::vector<Candidate> kept;
  for (const Candidate& candidate : candidates) {
    if (kept.empty() || clearly_lower(candidate.score, kept.back().score))
      kept.push_back(candidate);
  }
  candidates = std::move(kept);
}

/// Both ends of the frontier, and between them the points that lie farthest from those already
/// chosen, for as long as they differ enough to be worth a row.
std::vector<Candidate> shortened(const std::vector<Candidate>& frontier) {
  if (frontier.size() <= 2) return frontier;
  const double least_gain = negligible_saving * std::abs(frontier.front().score);
  const double height = frontier.front().score - frontier.back().score;
  const Duration width = frontier.back().finish() - frontier.front().finish();
  std::vector<Candidate> chosen{frontier.front(), frontier.back()};
  const auto room = [&](const Candidate& candidate) {
    double least = 2;
    for (const Candidate& other : chosen) {
      if (std::abs(candidate.score - other.score) < least_gain) return 0.0;
      least = std::min(least, std::hypot((candidate.score - other.score) / height,
                                         (candidate.finish() - other.finish()) / width));
    }
    return least;
  };
  while (chosen.size() < frontier_length) {
    const Candidate next = std::ranges::max(frontier, {}, room);
    if (room(next) < 0.05) break;
    chosen.push_back(next);
  }
  std::ranges::sort(chosen, {}, &Candidate::finish);
  return chosen;
}

MaxQ verdict_on_max_q(const PlanRequest& request, const LayoutSearch& search, const Plan& plan) {
  if (request.profile) return MaxQ::not_searched;
  if (plan.recommended.option.profile == Profile::max_q_training) {
    return within_power_limit(plan.with_layout.option, request.goal) ? MaxQ::pays
                                                                     : MaxQ::needed_for_power_limit;
  }
  const Option capped = option_of(request.job, request.cluster, search,
                                  plan.baseline.option.configuration, Profile::max_q_training);
  return on_time(capped, request.goal) ? MaxQ::does_not_pay : MaxQ::misses_deadline;
}

}  // namespace

std::vector<Option> fastest_options(const Job& job, const Cluster& cluster,
                                    const LayoutSearch& search, Profile profile) {
  std::vector<Option> options;
  for (const Configuration& configuration : search.configurations) {
    if (!options.empty() && options.back().configuration.gpus == configuration.gpus) continue;
    options.push_back(option_of(job, cluster, search, configuration, profile));
  }
  return options;
}

Result<Plan> make_plan(const PlanRequest& request, const LayoutSearch& search) {
  const Goal& goal = request.goal;
  const Site& site = request.site;
  const std::vector<Option> options = TRY(feasible_options(all_options(request, search), goal));
  const Duration longest = std::ranges::max(options, {}, &Option::longest).longest;
  const auto conditions =
      conditions_over(site, {goal.earliest, latest_start(goal, longest) + longest});
  const Objective traded = traded_for_time(goal.objective, site);

  std::map<int, std::vector<Candidate>> by_count;
  for (const Option& option : options) {
    const StepSeries rate = score_rate(option.load.mean_power(), site, conditions, traded);
    std::vector<Candidate>& candidates = by_count[option.configuration.gpus];
    for (const ScoredStart& start : improving_starts(rate, option.load.duration(), goal.earliest,
                                                     latest_start(goal, option.longest))) {
      candidates.push_back({&option, start.start, start.score});
    }
  }

  const auto outcome = [&](const Option& option, Instant start) {
    return PlanOutcome{{{start, start + option.load.duration()},
                        footprint(option.load.load(), site, start),
                        option.load.peak_power()},
                       option};
  };
  const auto best_of = [&](const std::vector<Candidate>& frontier) {
    const Candidate& best = goal.objective == Objective::time ? frontier.front() : frontier.back();
    return outcome(*best.option, best.start);
  };
  Plan plan;
  std::vector<Candidate> frontier;
  for (auto& entry : by_count) {
    keep_frontier(entry.second);
    plan.by_gpu_count.push_back(best_of(entry.second));
    frontier.insert(frontier.end(), entry.second.begin(), entry.second.end());
  }
  keep_frontier(frontier);
  plan.recommended = best_of(frontier);
  for (const Candidate& point : shortened(frontier))
    plan.frontier.push_back(outcome(*point.option, point.start));

  const Option& chosen = plan.recommended.option;
  const auto at_once = [&](const Configuration& configuration, Profile profile) {
    return outcome(option_of(request.job, request.cluster, search, configuration, profile),
                   goal.earliest);
  };
  plan.baseline = at_once(
      *std::ranges::find(search.configurations, chosen.configuration.gpus, &Configuration::gpus),
      Profile::standard);
  plan.with_layout = at_once(chosen.configuration, Profile::standard);
  plan.with_profile = at_once(chosen.configuration, chosen.profile);
  plan.max_q = verdict_on_max_q(request, search, plan);
  plan.latest_start = latest_start(goal, chosen.longest);
  return plan;
}

}  // namespace joulepod
