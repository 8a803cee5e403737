// The share of hindsight's saving that the forecaster and the reference method win.

#include "measure.hpp"
#include "support/backtest.hpp"

namespace joulepod::test {
namespace {

void forecast() {
  if (!file_exists(in_data("README.md"))) {
    fmt::print("forecast: skipped, as it needs ../shared/data\n");
    return;
  }
  for (const int year : {2023, 2024}) {
    const auto print = [&](std::string_view zone, const Backtest& won) {
      print_figure(fmt::format("forecast: saving won, {}, {}", zone, year), 100 * won.forecaster,
                   "%", fmt::format("above the reference's {:.1f}", 100 * won.reference));
    };
    Backtest mean;
    for (const std::string_view zone : published_zones) {
      // 5 h shares no factor with a day or a week, so every hour of both is tried.
      const Backtest won = backtest(published_grid(zone, year), 5 * units::h);
      print(zone, won);
      mean.forecaster += won.forecaster / published_zones.size();
      mean.reference += won.reference / published_zones.size();
    }
    print("mean", mean);
  }
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::forecast); }
