#include "operation/replay/replay.hpp"

#include <numeric>

#include "base/core/limits.hpp"
#include "base/core/statistics.hpp"
#include "base/formats/human.hpp"
#include "operation/replay/running_jobs.hpp"

namespace joulepod {
namespace {

/// The site's conditions are constant within a stretch, so its mean power gives the same energy as
/// a sum over every event.
Footprint footprint_of(const StepSeries& it_watts, const Site& site) {
  Footprint total;
  for (const Conditions& stretch : conditions_over(site, it_watts.period())) {
    const Energy energy = it_watts.integral(stretch.period) * units::J;
    total += footprint(energy / stretch.period.length(), site, stretch);
  }
  return total;
}

Duration time_above(const StepSeries& it_watts, Power limit) {
  Duration time;
  for (std::size_t i = 0; i < it_watts.values().size(); ++i) {
    if (it_watts.values()[i] * units::W > limit) time += it_watts.step(i).length();
  }
  return time;
}

void measure_jobs(const Trace& trace, const Cluster& cluster, ScenarioResult& result) {
  // Times are sums of doubles, so a job that ends on its deadline may seem just past it.
  constexpr Duration rounding = 1e-3 * units::s;
  std::vector<Duration> waits;
  Duration work;
  Duration held;
  for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
    const TraceJob& job = trace.jobs[i];
    const std::optional<Period>& period = result.schedule.runs[i];
    if (!period) continue;
    waits.push_back(period->begin - job.submit);
    work += job.gpus * job.duration;
    held += job.gpus * period->length();
    const Duration allowed = job.finish_within.value_or(job.duration + result.scenario.slack);
    if (period->end - job.submit > allowed + rounding) ++result.missed_deadlines;
    if (job.duration > Duration{}) {
      result.max_slowdown =
          std::max(result.max_slowdown.value_or(0), period->length() / job.duration - 1);
    }
  }
  result.completed = waits.size();
  result.job_energy =
      result.schedule.busy_gpu_energy + fixed_power(cluster) / cluster.gpus() * held;
  result.throughput_gpus = work / result.schedule.it_watts.period().length();
  if (work > Duration{}) result.mean_slowdown = std::max(0.0, held / work - 1);
  if (waits.empty()) return;
  result.mean_wait =
      std::accumulate(waits.begin(), waits.end(), Duration{}) / static_cast<double>(waits.size());
  std::vector<double> seconds;
  seconds.reserve(waits.size());
  for (const Duration wait : waits) seconds.push_back(wait / units::s);
  result.p95_wait = quantile(seconds, 0.95) * units::s;
}

}  // namespace

Result<Replay> replay(const Trace& trace, const Cluster& cluster, const Site& site,
                      const Scenario& asked, Warnings& warnings) {
  if (asked.clean_starts && !site.grid)
    return bad_input("clean starts need a grid; add --site with a name, or --grid with a file");
  if (asked.budget && *asked.budget < idle_cluster_power(cluster)) {
    warnings.push_back(
        fmt::format("the budget of {} cannot be reached: {} draws {} with no job running",
                    format(*asked.budget), cluster.name, format(idle_cluster_power(cluster))));
  }
  Replay all;
  const auto add = [&](Scenario scenario) -> Result<void> {
    scenario.slack = asked.slack;
    ScenarioResult result{
        scenario, run_queue(trace, cluster, scenario, site.grid ? &site.grid->g_per_kwh : nullptr)};
    const StepSeries& watts = result.schedule.it_watts;
    if (watts.period().length() > limits::replay_length) {
      return bad_input("{} would take over 50 years on {}; check its units, or add nodes",
                       trace.name, cluster.name);
    }
    result.footprint = footprint_of(watts, site);
    result.peak = std::ranges::max(watts.values()) * units::W;
    if (const auto limit = asked.budget ? asked.budget : scenario.budget)
      result.over_budget = time_above(watts, *limit);
    measure_jobs(trace, cluster, result);
    all.results.push_back(std::move(result));
    return {};
  };
  TRY(add({.name = "as_it_ran"}));
  TRY(add({.name = "max_q", .max_q = true}));
  const Power budget = asked.budget.value_or(compared_budget_share * all.as_it_ran().peak);
  // On a cluster that is mostly idle, a share of the peak leaves no room for its jobs.
  TRY(add({.name = "budget", .budget = budget}));
  if (asked.budget || all.results.back().completed == all.as_it_ran().completed) {
    TRY(add({.name = "uniform_cap", .budget = budget, .uniform_cap = true}));
  } else {
    all.results.pop_back();
  }
  if (site.grid) TRY(add({.name = "clean_starts", .clean_starts = true}));

  const auto same = std::ranges::find_if(all.results, [&](const ScenarioResult& result) {
    const Scenario& other = result.scenario;
    return other.max_q == asked.max_q && other.budget == asked.budget &&
           other.clean_starts == asked.clean_starts && other.uniform_cap == asked.uniform_cap;
  });
  all.asked_index = same - all.results.begin();
  if (same == all.results.end()) {
    Scenario combined = asked;
    combined.name = "combined";
    TRY(add(combined));
  }
  return all;
}

}  // namespace joulepod
