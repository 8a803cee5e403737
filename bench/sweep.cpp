// The plateau study as CSV, and the same study with ever more points.

#include "base/core/statistics.hpp"
#include "base/core/text.hpp"
#include "measure.hpp"

namespace joulepod::test {
namespace {

void sweep() {
  const std::string example = in_source("examples/plateau-study.toml");
  std::vector<double> seconds(21);
  for (double& taken : seconds) taken = cost_of({"sweep", example, "--csv"}).seconds;
  print_figure("sweep: the 3 840 points as CSV, median", 1000 * median(seconds), "ms", "50");

  // The rows come to gigabytes, so they are counted and not kept.
  const TempDir folder;
  for (const int hours : {27, 261, 2605}) {
    const std::string study = folder.write(
        "study.toml",
        replace_all(contents_of(example), "[sweep]\n",
                    fmt::format("[sweep]\nstart_hour = {{ from = 1, to = {} }}\n", hours)));
    const auto start = std::chrono::steady_clock::now();
    const Finished done =
        run({"sh", "-c", R"("$0" sweep "$1" --csv | wc -l)", joulepod_path(), study});
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const int points = 3840 * hours;
    if (trim(done.out) != std::to_string(points + 1)) throw std::runtime_error(done.err);
    print_figure(fmt::format("sweep: {} points as CSV", points), taken.count(), "s");
    print_figure("sweep: peak memory", done.peak_mb, "MB", "flat");
  }
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::sweep); }
