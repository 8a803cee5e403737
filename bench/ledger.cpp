// Importing a quarter of sacct's rows, and reporting on it, at a usual size and at ten times that.

#include <fstream>
#include <random>

#include "base/core/statistics.hpp"
#include "base/core/time.hpp"
#include "measure.hpp"

namespace joulepod::test {
namespace {

/// 500 users on 4096 nodes. Jobs last up to four hours, and one in sixteen has two nodes.
void write_quarter(const std::string& path, int jobs) {
  constexpr Instant first{1719792000 * units::s};
  const auto local = [](Instant t) { return format_rfc3339(t).substr(0, 19); };
  std::minstd_rand random(jobs);
  std::ofstream file(path);
  file << "JobID|User|Account|Partition|State|Submit|Start|End|NodeList|AllocTRES|JobName\n";
  for (int job = 0; job < jobs; ++job) {
    const Instant start = floor_to(first + 92 * units::day * job / jobs, units::s);
    const Instant end = start + static_cast<double>(60 + random() % 14400) * units::s;
    const auto user = random() % 500;
    const auto node = 1000 + random() % 4096;
    const bool wide = job % 16 == 0;
    file << fmt::format(
        "{}|user{}|lab{}|gpu|COMPLETED|{}|{}|{}|{}|cpu=8,gres/gpu={},node={}|train\n", job + 1,
        user, user % 40, local(start), local(start), local(end),
        wide ? fmt::format("dgx[{}-{}]", node, node + 1) : fmt::format("dgx{}", node),
        wide ? 16 : 1 << random() % 4, wide ? 2 : 1);
  }
}

void ledger() {
  for (const int jobs : {100'000, 1'000'000}) {
    const TempDir folder;
    const Words place{"--config", folder.write("config.toml", ""), "--state-dir", folder / "state"};
    const auto print = [&](std::string_view what, double value, std::string_view unit,
                           std::string_view target = "") {
      print_figure(fmt::format("ledger: {} jobs, {}", jobs, what), value, unit, target);
    };
    write_quarter(folder / "sacct.txt", jobs);
    const Words import{"import",   folder / "sacct.txt", "--cluster",
                       "dgx-h100", "--timezone",         "Europe/Berlin"};
    const Cost first = cost_of(import + place);
    print("jobs imported", jobs / first.seconds / 1000, "k/s", "50");
    print("import's peak memory", first.peak_mb, "MB");
    print("the same import again", jobs / cost_of(import + place).seconds / 1000, "k/s");

    const Words site{"--site", "germany"};
    std::vector<double> seconds;
    Cost cost;
    for (int i = 0; i < 3; ++i) {
      cost = cost_of(Words{"report", "--period", "2024-Q3"} + site + place);
      seconds.push_back(cost.seconds);
    }
    print("the quarter's report, median", quantile(seconds, 0.5), "s", "2");
    print("the report's peak memory", cost.peak_mb, "MB", "200");
    cost_of(Words{"report", "--period", "2024-Q3", "--close"} + site + place);
    print("the report once closed",
          cost_of(Words{"report", "--period", "2024-Q3"} + site + place).seconds, "s", "2");
    print("one receipt", cost_of(Words{"jobs", "4242"} + site + place).seconds, "s");
  }
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::ledger); }
