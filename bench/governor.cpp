#include <map>

#include "measure.hpp"
#include "support/governed_node.hpp"

// Scores the governor on simulated GPUs that play the published sweeps. Each workload is left out
// of the fit of the counter's bias that its own jobs use.

namespace joulepod::test {
namespace {

constexpr double limit = max_q_slowdown;

struct Score {
  int jobs = 0;
  double best = 0;
  double saving = 0;
  double worst_slowdown = 0;
  int inside_limit = 0;
  int far_past_limit = 0;
  int saving_held = 0;
  int slowdown_held = 0;
  double half_width = 0;
  double widest = 0;

  void add(GovernedNode& node, const CounterSweep& sweep) {
    ++jobs;
    best += best_possible_saving(sweep, limit);
    saving += node.saving();
    worst_slowdown = std::max(worst_slowdown, node.slowdown());
    inside_limit += node.slowdown() <= limit ? 1 : 0;
    far_past_limit += node.slowdown() > limit + 0.02 ? 1 : 0;
    const JobSaving claimed = node.claimed();
    // A receipt rounds to a tenth of a point.
    const auto holds = [](const ShareInterval& interval, double truth) {
      return interval.low - 0.0005 <= truth && truth <= interval.high + 0.0005;
    };
    saving_held += holds(claimed.energy_share, node.saving()) ? 1 : 0;
    slowdown_held += holds(claimed.slowdown, node.slowdown()) ? 1 : 0;
    const double width = (claimed.energy_share.high - claimed.energy_share.low) / 2;
    half_width += width;
    widest = std::max(widest, width);
  }

  void print(const std::string& name) const {
    const double each = 100.0 / jobs;
    fmt::print("{:24}{:5}{:7.1f}{:7.1f}{:9.0f}{:8.0f}{:7}{:7.1f}{:7.0f}{:6.0f}{:7.1f}{:7.1f}\n",
               name, jobs, each * best, each * saving, 100 * saving / best, each * inside_limit,
               far_past_limit, 100 * worst_slowdown, each * saving_held, each * slowdown_held,
               each * half_width, 100 * widest);
  }
};

std::string group_of(const CounterSweep& sweep) {
  if (sweep.knob == Knob::clock) return "V100 table";
  return sweep.is_training ? "H100 and A100 training" : "H100 and A100 HPC";
}

void score_sweeps(const std::vector<CounterSweep>& sweeps, int periods,
                  std::optional<Duration> step, int trials) {
  fmt::print("\n{} periods, {}\n", periods, step ? "with progress" : "by counters alone");
  std::map<std::string, Score> scores;
  std::uint32_t seed = 0;
  for (const CounterSweep& sweep : sweeps) {
    const GovernorConfig governor{.counter_bias = fit_counter_bias(sweeps, sweep.workload)};
    for (int trial = 0; trial < (sweep.is_training ? trials : 1); ++trial) {
      GovernedNode node(sweep, {.governor = governor, .step = step, .seed = ++seed});
      node.run_for(periods * governor.period);
      scores[group_of(sweep)].add(node, sweep);
    }
  }
  for (const auto& [name, score] : scores) score.print(name);
}

void score_servers(const std::vector<CounterSweep>& sweeps) {
  constexpr double demand = 1.0 / 3;
  double worst = 0;
  double saving = 0;
  std::uint32_t jobs = 0;
  for (const CounterSweep& sweep : sweeps) {
    if (!sweep.is_training) continue;
    for (const std::optional<Duration> step :
         {std::optional<Duration>(), std::optional(0.1 * units::s)}) {
      GovernedNode node(sweep, {.step = step, .seed = ++jobs});
      node.gpu().load.demand = demand;
      node.run_for(150 * GovernorConfig().period);
      worst = std::max(worst, node.gpu().truth().busy / node.gpu().truth().work - 1);
      saving += node.saving();
    }
  }
  fmt::print(
      "\n{} servers at a third of their capacity: {:.1f}% saved, and at worst {:.1f}% more busy "
      "time.\n",
      jobs, 100 * saving / jobs, 100 * worst);
}

void measure_governor() {
  const std::vector<CounterSweep> sweeps = read_counter_sweeps(in_data("")).value();
  fmt::print(
      "Simulated, at a limit of 3%. Targets: 65% of the best saving in training by counters, and "
      "85% with\n"
      "progress; none 2 points past the limit by counters, and 95% inside it with progress; the "
      "truth in 85%\n"
      "of intervals, which are within 1 point after 360 periods with progress. All but counts are "
      "in %.\n\n"
      "{:24} jobs   best  saved  of best  inside  +2 pt  worst  holds: saving, slowdown; mean, "
      "widest half\n",
      "");
  constexpr int trials = 8;
  score_sweeps(sweeps, 150, std::nullopt, trials);
  score_sweeps(sweeps, 150, 0.5 * units::s, trials);
  score_sweeps(sweeps, 360, std::nullopt, 2);
  score_sweeps(sweeps, 360, 0.5 * units::s, 2);
  score_servers(sweeps);
}

}  // namespace

}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::measure_governor); }
