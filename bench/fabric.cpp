#include "base/core/statistics.hpp"
#include "measure.hpp"
#include "support/made_up_fabric.hpp"

namespace joulepod::test {
namespace {

struct CheckCost {
  double wall_ms = 0;
  double cpu_ms = 0;
  double peak_mb = 0;
  double links = 0;
};

/// Medians for the whole process. A fabric with faults ends with status 1.
CheckCost cost_of_check(const std::string& dump) {
  constexpr int repeats = 15;
  std::vector<double> wall;
  std::vector<double> cpu;
  Finished done;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    done = joulepod({"pod", "check", dump, "--json"});
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;
    wall.push_back(taken.count());
    cpu.push_back(1e3 * done.cpu_seconds);
  }
  return {.wall_ms = median(wall),
          .cpu_ms = median(cpu),
          .peak_mb = done.peak_mb,
          .links = done.json()["summary"]["links"].get<double>()};
}

/// Three tiers of 64-port switches, with one cable in a thousand pulled.
std::string dump_of_gpus(int gpus) {
  MadeUpFabric fabric({.units = gpus / 256,
                       .hosts_per_unit = 32,
                       .spines = 8,
                       .cables_per_spine = 4,
                       .units_per_group = 8});
  int index = 0;
  std::erase_if(fabric.cables, [&](const Cable& /*cable*/) {
    ++index;
    return index % 1000 == 0;
  });
  return fabric.ibnetdiscover();
}

void benchmark() {
  const std::string selene = in_data("fabric/selene_compute_hdr_2021.txt");
  if (file_exists(selene)) {
    const CheckCost cost = cost_of_check(selene);
    print_figure("pod check of Selene (2.8 MB, 12 852 links)", cost.wall_ms, "ms", "< 100");
    print_figure("  CPU time", cost.cpu_ms, "ms");
    print_figure("  peak memory", cost.peak_mb, "MB");
  } else {
    fmt::print("Selene is skipped: it needs ../shared/data\n");
  }
  const TempDir folder;
  std::vector<double> per_link;
  for (const int gpus : {2048, 4096, 8192, 16'384}) {
    const CheckCost cost = cost_of_check(folder.write("dump.txt", dump_of_gpus(gpus)));
    per_link.push_back(cost.cpu_ms / cost.links);
    print_figure(fmt::format("pod check of {} GPUs ({} links), CPU time", gpus, cost.links),
                 cost.cpu_ms, "ms");
  }
  print_figure("CPU time for each link at 16 384 GPUs over that at 2 048",
               per_link.back() / per_link.front(), "x", "about 1");
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::benchmark); }
