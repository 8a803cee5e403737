#include "planning/plan/choice.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "base/core/limits.hpp"
#include "planning/plan/refusal.hpp"
#include "planning/plan/start_search.hpp"
#include "planning/plan/threshold.hpp"

namespace joulepod {
namespace {

constexpr std::size_t frontier_length = 6;

bool keeps_goal(const Contender& contender, const Goal& goal) {
  return within_power_limit(contender.peak_power, goal) && on_time(contender.longest, goal);
}

/// Keeps, soonest first, the picks that score clearly lower than all that finish before them.
void keep_frontier(std::vector<Pick>& picks) {
  std::ranges::stable_sort(picks, {},
                           [](const Pick& pick) { return std::pair(pick.period.end, pick.score); });
  std::vector<Pick> kept;
  for (const Pick& pick : picks) {
    if (kept.empty() || clearly_lower(pick.score, kept.back().score)) kept.push_back(pick);
  }
  picks = std::move(kept);
}

/// The recommended pick and both ends of the frontier, and between them the points that lie
/// farthest from those already chosen, for as long as they differ enough to be worth a row.
std::vector<Pick> shortened(std::vector<Pick> frontier, const Pick& recommended) {
  // One that beats the recommended pick does so by less than the threshold.
  std::erase_if(frontier, [&](const Pick& pick) {
    const bool sooner = pick.period.end < recommended.period.end;
    const bool later = pick.period.end > recommended.period.end;
    return !(sooner && pick.score > recommended.score) &&
           !(later && pick.score < recommended.score);
  });
  if (frontier.empty()) return {recommended};
  const auto finish = [](const Pick& pick) { return pick.period.end; };
  std::vector<Pick> chosen{recommended};
  if (finish(frontier.front()) < finish(recommended))
    chosen.insert(chosen.begin(), frontier.front());
  if (finish(frontier.back()) > finish(recommended)) chosen.push_back(frontier.back());
  const double least_gain = negligible_saving * std::abs(chosen.front().score);
  const double height = chosen.front().score - chosen.back().score;
  const Duration width = finish(chosen.back()) - finish(chosen.front());
  const auto room = [&](const Pick& pick) {
    double least = 2;
    for (const Pick& other : chosen) {
      if (std::abs(pick.score - other.score) < least_gain) return 0.0;
      least = std::min(least, std::hypot((pick.score - other.score) / height,
                                         (pick.period.end - other.period.end) / width));
    }
    return least;
  };
  while (chosen.size() < frontier_length) {
    const Pick next = std::ranges::max(frontier, {}, room);
    if (room(next) < 0.05) break;
    chosen.push_back(next);
  }
  std::ranges::sort(chosen, {}, finish);
  return chosen;
}

/// Goes from the fastest pick to slower ones, wherever the saving is worth the time.
Pick worthwhile_pick(std::vector<Pick> picks, const Goal& goal, const Goal& for_waits) {
  std::ranges::stable_sort(
      picks, {}, [](const Pick& pick) { return std::pair(pick.period.length(), pick.score); });
  Pick best = picks.front();
  if (goal.objective == Objective::time) return best;
  const Duration fastest = best.period.length();
  for (const Pick& pick : picks) {
    const double asked =
        saving_for_longer_run(pick.period.length() - best.period.length(), fastest, goal) +
        saving_for_wait(pick.period.begin - best.period.begin, for_waits);
    if (saves(pick.score, best.score, asked)) best = pick;
  }
  return best;
}

}  // namespace

bool within_power_limit(Power peak, const Goal& goal) {
  return !goal.power_limit || peak <= *goal.power_limit;
}

bool on_time(Duration longest, const Goal& goal) {
  return longest <= limits::planning_window && latest_start(goal, longest) >= goal.earliest;
}

std::optional<int> fewest_gpus(std::span<const Contender> contenders, const Goal& goal) {
  std::optional<int> fewest;
  for (const Contender& contender : contenders) {
    if (keeps_goal(contender, goal))
      fewest = std::min(contender.gpus, fewest.value_or(contender.gpus));
  }
  return fewest;
}

Result<std::vector<std::size_t>> feasible(std::span<const Contender> contenders, const Goal& goal,
                                          const MoreGpus& more_gpus) {
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    if (keeps_goal(contenders[i], goal)) kept.push_back(i);
  }
  if (kept.empty()) return explain_no_plan(contenders, goal, more_gpus);
  return kept;
}

Result<Choice> choose(std::span<const Contender> contenders, const Site& site, const Goal& goal,
                      const MoreGpus& more_gpus) {
  const std::vector<std::size_t> kept = TRY(feasible(contenders, goal, more_gpus));
  Duration longest;
  for (const std::size_t i : kept) longest = std::max(longest, contenders[i].longest);
  const auto conditions =
      conditions_over(site, {goal.earliest, latest_start(goal, longest) + longest});
  const Objective traded = traded_for_time(goal.objective, site);
  const auto energy_of = [&](std::size_t i) {
    return contenders[i].mean_power * contenders[i].duration;
  };
  const Goal for_waits = goal_for_waits(goal, energy_of(std::ranges::min(kept, {}, energy_of)));

  std::vector<Pick> at_once;
  std::vector<Pick> timed;
  std::map<int, std::vector<Pick>> timed_by_count;
  std::vector<Pick> frontier;
  for (const std::size_t i : kept) {
    const Contender& contender = contenders[i];
    const auto pick_at = [&](const ScoredStart& scored) {
      return Pick{i, {scored.start, scored.start + contender.duration}, scored.score};
    };
    const StepSeries rate = score_rate(contender.mean_power, site, conditions, traded);
    const std::vector<ScoredStart> starts = improving_starts(
        rate, contender.duration, goal.earliest, latest_start(goal, contender.longest));
    at_once.push_back(pick_at(starts.front()));
    timed.push_back(pick_at(worthwhile_start(starts, for_waits)));
    timed_by_count[contender.gpus].push_back(timed.back());
    std::ranges::transform(starts, std::back_inserter(frontier), pick_at);
  }
  keep_frontier(frontier);

  Choice choice{.recommended = worthwhile_pick(timed, goal, for_waits),
                .start_now = worthwhile_pick(at_once, goal, for_waits),
                .least = frontier.back()};
  // The wait must also pay against the best that can be done without one.
  if (choice.start_now.period.end <= choice.recommended.period.end &&
      !saves(choice.recommended.score, choice.start_now.score, goal.min_saving)) {
    choice.recommended = choice.start_now;
  }
  if (choice.recommended.period.begin == goal.earliest) choice.start_now = choice.recommended;
  for (const auto& entry : timed_by_count)
    choice.by_gpu_count.push_back(worthwhile_pick(entry.second, goal, for_waits));
  choice.frontier = shortened(std::move(frontier), choice.recommended);
  return choice;
}

}  // namespace joulepod
