// Scores the tuner on simulated GPUs that play the published sweeps, with noise.

#include "measure.hpp"
#include "support/calibration_scores.hpp"

namespace joulepod::test {
namespace {

void measure_tuning() {
  const std::vector<PowerSweep> sweeps = full_sweeps(in_data("measured/power_sweeps.csv"));
  fmt::print("{} sweeps, 3 simulated trials of each. Targets: 95% inside, 2% of excess energy.\n",
             sweeps.size());
  const auto row = [](const auto&... cells) {
    fmt::print("{:>6}{:>8}{:>9.4}{:>9.3}{:>10.3}{:>12.4}{:>8.3}{:>7.3}\n", cells...);
  };
  fmt::print(" bound  noise %  inside % excess % untuned %  within 2 %  probes  steps\n");
  unsigned seed = 0;
  for (const auto& [slowdown_limit, noise] :
       {std::pair{0.03, 0.005}, {0.03, 0.02}, {0.03, 0.05}, {0.01, 0.005}, {0.10, 0.02}}) {
    TuningScore score;
    for (const PowerSweep& sweep : sweeps) {
      for (int trial = 0; trial < 3; ++trial)
        score.add(sweep, slowdown_limit, {.step = noise}, ++seed);
    }
    const double each = 1.0 / score.trials;
    row(fmt::format("{:g}%", 100 * slowdown_limit), 100 * noise, 100 * each * score.inside_bound,
        100 * each * score.excess, 100 * each * score.untuned_excess,
        100 * each * score.within_two_percent, each * score.probes, each * score.steps);
  }
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::measure_tuning); }
