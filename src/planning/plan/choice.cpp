#include "planning/plan/choice.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "model/workload/job.hpp"
#include "planning/plan/start_search.hpp"

namespace joulepod {
namespace {

constexpr std::size_t frontier_length = 6;

std::string summary(const Contender& contender) {
  return fmt::format("{}, {}", counted(contender.gpus, "GPU"), name_of(contender.profile));
}

Result<std::vector<std::size_t>> feasible(std::span<const Contender> contenders, const Goal& goal) {
  std::vector<std::size_t> kept = TRY(under_power_limit(contenders, goal));
  const auto longest = [&](std::size_t i) { return contenders[i].longest; };
  const Contender& fastest = contenders[std::ranges::min(kept, {}, longest)];
  std::erase_if(kept, [&](std::size_t i) { return !on_time(longest(i), goal); });
  if (!kept.empty()) return kept;
  if (fastest.longest > limits::planning_window) {
    return bad_input(
        "the fastest plan ({}) takes {}, past the limit of {}; use more GPUs or fewer tokens",
        summary(fastest), format(fastest.duration), format(limits::planning_window));
  }
  return bad_input(
      "no plan finishes by {} UTC; the fastest{} ({}) takes {}, and up to {}, so the nearest "
      "deadline that works is {}",
      format_time(*goal.deadline), goal.power_limit ? " under the power limit" : "",
      summary(fastest), format(fastest.duration), format(fastest.longest),
      format_rfc3339(goal.earliest + fastest.longest));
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

/// Both ends of the frontier, and between them the points that lie farthest from those already
/// chosen, for as long as they differ enough to be worth a row.
std::vector<Pick> shortened(const std::vector<Pick>& frontier) {
  if (frontier.size() <= 2) return frontier;
  const double least_gain = negligible_saving * std::abs(frontier.front().score);
  const double height = frontier.front().score - frontier.back().score;
  const Duration width = frontier.back().period.end - frontier.front().period.end;
  std::vector<Pick> chosen{frontier.front(), frontier.back()};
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
  std::ranges::sort(chosen, {}, [](const Pick& pick) { return pick.period.end; });
  return chosen;
}

}  // namespace

bool within_power_limit(Power peak, const Goal& goal) {
  return !goal.power_limit || peak <= *goal.power_limit;
}

bool on_time(Duration longest, const Goal& goal) {
  return longest <= limits::planning_window && latest_start(goal, longest) >= goal.earliest;
}

Result<std::vector<std::size_t>> under_power_limit(std::span<const Contender> contenders,
                                                   const Goal& goal) {
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    if (within_power_limit(contenders[i].peak_power, goal)) kept.push_back(i);
  }
  if (!kept.empty()) return kept;
  const Contender leanest = std::ranges::min(contenders, {}, &Contender::peak_power);
  return bad_input("no plan stays under {}; the nearest limit that works is {:g}kW ({})",
                   format(goal.power_limit), std::ceil(leanest.peak_power / units::kW * 10) / 10,
                   summary(leanest));
}

Result<Choice> choose(std::span<const Contender> contenders, const Site& site, const Goal& goal) {
  const std::vector<std::size_t> kept = TRY(feasible(contenders, goal));
  Duration longest;
  for (const std::size_t i : kept) longest = std::max(longest, contenders[i].longest);
  const auto conditions =
      conditions_over(site, {goal.earliest, latest_start(goal, longest) + longest});
  const Objective traded = traded_for_time(goal.objective, site);

  std::map<int, std::vector<Pick>> by_count;
  for (const std::size_t i : kept) {
    const Contender& contender = contenders[i];
    const StepSeries rate = score_rate(contender.mean_power, site, conditions, traded);
    std::vector<Pick>& picks = by_count[contender.gpus];
    for (const auto& [start, total] : improving_starts(rate, contender.duration, goal.earliest,
                                                       latest_start(goal, contender.longest))) {
      picks.push_back({i, {start, start + contender.duration}, total});
    }
  }

  const auto best_of = [&](const std::vector<Pick>& frontier) {
    return goal.objective == Objective::time ? frontier.front() : frontier.back();
  };
  Choice choice;
  std::vector<Pick> frontier;
  for (auto& entry : by_count) {
    keep_frontier(entry.second);
    choice.by_gpu_count.push_back(best_of(entry.second));
    frontier.insert(frontier.end(), entry.second.begin(), entry.second.end());
  }
  keep_frontier(frontier);
  choice.recommended = best_of(frontier);
  choice.frontier = shortened(frontier);
  return choice;
}

}  // namespace joulepod
