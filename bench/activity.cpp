#include "measure.hpp"
#include "support/recorded_workloads.hpp"

// How often the classifier calls a published run hung. All of them worked.

namespace joulepod::test {
namespace {

void activity() {
  for (const RecordedSet& set : recorded_sets()) {
    for (const bool has_gpm : {true, false}) {
      const HangCount count = count_hangs(set.workloads, set.envelope, has_gpm);
      const std::string what =
          fmt::format("activity: {}, {}: ", set.name, has_gpm ? "all counters" : "no GPM");
      print_figure(
          what + fmt::format("of {} with {} samples, hung", count.workloads, count.samples),
          count.called_hung, "", "0");
      print_figure(what + "longest likeness to a hang", count.longest_likeness / units::s, "s");
    }
  }
}

}  // namespace

}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::activity); }
