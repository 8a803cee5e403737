// One decision of the budget policy, and the replay of the Microsoft trace on 256 nodes.

#include "base/core/statistics.hpp"
#include "measure.hpp"
#include "model/hardware/catalog.hpp"
#include "operation/budget/shares.hpp"
#include "support/backtest.hpp"

namespace joulepod::test {
namespace {

double median_milliseconds(const std::function<void(int)>& work) {
  std::vector<double> milliseconds;
  for (int round = 0; round < 101; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work(round);
    milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  }
  return quantile(milliseconds, 0.5);
}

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
  const double taken = median_milliseconds([&](int round) {
    if (!decide_caps(jobs, {.limit = gpus * (400 + round) * units::W}).reachable)
      throw std::runtime_error("the limit was not reached");
  });
  print_figure("budget: one decision for 16 384 one-GPU jobs, median", taken, "ms", "10");
}

/// From the nodes' accounts to the ceilings to send, under a cluster's limit and one for each rack.
void whole_round() {
  constexpr std::size_t count = 2048;
  const SpeedLadder ladder(must(find_named(must(load_catalog()).gpus, "h100", "GPU")).curve,
                           Work::compute_bound);
  std::vector<BudgetNode> nodes(count);
  std::vector<Scope> scopes(1 + count / 4, {"a rack's limit", 24 * units::kW});
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t gpu = 8 * i; gpu < 8 * i + 8; ++gpu) {
      // A quarter of the nodes run jobs of one GPU, and the others jobs of six nodes.
      nodes[i].gpus.push_back({fmt::format("GPU-{:036}", gpu),
                               700 * units::W,
                               700 * units::W,
                               {1, &ladder},
                               std::to_string(i < count / 4 ? gpu : 100'000 + i / 6)});
    }
    nodes[i].account.record_report({{}, nodes[i].gpus, 1800 * units::W});
    nodes[i].answering = true;
    for (const std::size_t scope : {std::size_t{0}, 1 + i / 4}) scopes[scope].nodes.push_back(i);
  }
  print_figure(
      "budget: all ceilings for 16 384 GPUs, 513 limits, median",
      median_milliseconds([&](int round) {
        scopes[0].limit = (11'000 + round) * units::kW;
        if (next_budget_caps(nodes, scopes, share_out(nodes, scopes), true).size() != count)
          throw std::runtime_error("not every node was lowered");
      }),
      "ms");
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
  whole_round();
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
