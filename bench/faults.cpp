// The whole simulated cluster of tests/simulation, through many faults.
// Usage: bench-faults [FAULTS [FIRST_SEED]]

#include "measure.hpp"
#include "simulation/episode.hpp"

namespace joulepod::test {
namespace {

void print_tally(const simulation::Tally& tally) {
  const auto print = [](std::string_view what, std::int64_t count) {
    fmt::print("simulated cluster: {}: {}\n", what, count);
  };
  print("faults", tally.faults);
  print("seconds", tally.seconds);
  print("checks of a limit", tally.limit_checks);
  print("of those, with the server down", tally.limit_checks_with_no_server);
  print("of those, with a node let off", tally.limit_checks_with_a_node_let_off);
  print("capped jobs checked once settled", tally.capped_jobs_checked);
  print("baselines checked", tally.baselines_checked);
  print("nodes given their baselines by the server", tally.baselines_from_the_server);
  print("nodes given profile restore --to-default", tally.nodes_restored_to_default);
}

}  // namespace
}  // namespace joulepod::test

int main(int argc, char** argv) {
  using namespace joulepod::test;
  return run_benchmark([&] {
    const std::int64_t faults = argc > 1 ? std::stoll(argv[1]) : 20'000;
    const std::uint64_t first_seed = argc > 2 ? std::stoull(argv[2]) : 1;
    print_tally(simulation::run_episodes(first_seed, faults));
  });
}
