// One decision of the budget policy, and the replay of the Microsoft trace on 256 nodes.

#include "budget/policy.hpp"
#include "hardware/catalog.hpp"
#include "measure.hpp"
#include "support/backtest.hpp"

namespace joulepod::test {
namespace {

void decision() {
  constexpr int gpus = 16'384;
  const PowerCurve curve = must(find_named(must(load_catalog()).gpus, "h100", "GPU")).curve;
  const SpeedLadder training(curve, Work::compute_bound);
  const SpeedLadder inference(curve, Work::memory_bound);
  std::vector<BudgetJob> jobs;
  jobs.reserve(gpus);
  for (int i = 0; i < gpus; ++i) {
    jobs.push_back({1, i % 3 == 0 ? &inference : &training, i % 20 == 0,
                    i % 7 == 0 ? std::optional(0.01 * (i % 30)) : std::nullopt});
  }
  std::vector<double> milliseconds;
  for (int i = 0; i < 101; ++i) {
    const auto start = std::chrono::steady_clock::now();
    const CapDecision caps = decide_caps(jobs, {.limit = gpus * (400 + i) * units::W});
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (!caps.reachable) throw std::runtime_error("the limit was not reached");
    milliseconds.push_back(1000 * taken.count());
  }
  print_figure("budget: one decision for 16 384 one-GPU jobs, median", quantile(milliseconds, 0.5),
               "ms", "10");
}

Words replay_of(std::string_view zone, const std::string& budget) {
  return {"replay",    in_data("traces/microsoft_itp_2021.csv"),
          "--cluster", "dgx-h100:256",
          "--grid",    published_grid(zone, 2024),
          "--pue",     "1.25",
          "--start",   "2024-04-01T00:00Z",
          "--budget",  budget,
          "--json"};
}

void budget() {
  decision();
  if (!file_exists(in_data("README.md"))) {
    fmt::print("replay: skipped, as it needs ../shared/data\n");
    return;
  }
  const Cost cost = cost_of(replay_of("GB", "1.5MW"));
  print_figure("replay: 69 351 jobs on 256 nodes, five scenarios", cost.seconds, "s", "5");
  print_figure("replay: peak memory", cost.peak_mb, "MB");

  for (const std::string_view zone : published_zones) {
    const JsonInput scenarios = joulepod(replay_of(zone, "1.5MW")).json().at("scenarios");
    for (std::size_t i = 1; i < scenarios.size(); ++i) {
      print_figure(fmt::format("replay: simulated carbon saved, {}, {}", zone,
                               json_text(scenarios[i].at("scenario"))),
                   100 - 100 * scenarios[i].at("carbon_kg").get<double>() /
                             scenarios[0].at("carbon_kg").get<double>(),
                   "%");
    }
  }
  for (const char* limit : {"1.7MW", "1.5MW", "1.3MW"}) {
    const JsonInput scenarios = joulepod(replay_of("GB", limit)).json().at("scenarios");
    for (const JsonInput& scenario : scenarios) {
      if (scenario.at("budget_kw").is_null()) continue;
      const std::string what =
          fmt::format("replay: simulated {} at {}", json_text(scenario.at("scenario")), limit);
      print_figure(what + ", throughput", scenario.at("throughput_gpus"), "GPUs");
      print_figure(what + ", slowdown", 100 * scenario.at("mean_slowdown").get<double>(), "%");
      print_figure(what + ", mean wait", scenario.at("mean_wait_s").get<double>() / 3600, "h");
    }
  }
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::budget); }
