#include "inputs/site/grid_file.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

/// The lowest value that is believed, of five days by the hour.
double lowest_believed(const std::function<double(int)>& value_at,
                       const std::string& heading = "gCO2/kWh") {
  const Instant start = at("2024-07-01T00:00Z");
  std::string text = "time," + heading + '\n';
  for (int hour = 0; hour < 120; ++hour)
    text += fmt::format("{},{}\n", format_rfc3339(start + hour * units::h), value_at(hour));
  Warnings warnings;
  const Grid grid = must(read_grid({"grid.csv", text}, {}, warnings));
  const StepSeries series = grid.g_per_kwh.over({start, start + 5 * units::day});
  return std::ranges::min(series.values());
}

}  // namespace

TEST(GridOutages, ThePublishedCaseIsAGap) {
  NEEDS_DATA();
  Warnings warnings;
  const Grid grid = must(read_grid_file(in_data("cases/grid_outage_as_zeros.csv"), {}, warnings));
  const StepSeries series = grid.g_per_kwh.over({at("2026-03-03T00:00Z"), at("2026-03-04T00:00Z")});
  EXPECT_GT(std::ranges::min(series.values()), 300);
  EXPECT_THAT(warnings, Contains(HasSubstr(".csv:54: 0 g/kWh")));
}

TEST(GridOutages, ZerosInAGridThatIsFarFromThemAreGaps) {
  EXPECT_EQ(lowest_believed([](int hour) { return hour == 50 ? 0 : 400; }), 400);
  EXPECT_EQ(lowest_believed([](int hour) { return hour < 5 || hour > 110 ? 0 : 400; }), 400);
  EXPECT_EQ(lowest_believed([](int hour) { return hour > 30 && hour < 100 ? 0 : 30; }), 30);
}

TEST(GridOutages, ZerosThatCanBeTrueAreBelieved) {
  EXPECT_EQ(lowest_believed([](int hour) { return hour % 24 / 6 == 2 ? 0 : 400; }), 0);
  EXPECT_EQ(
      lowest_believed([](int hour) { return std::clamp(std::abs(hour - 50) - 3, 0, 8) * 50; }), 0);
  EXPECT_EQ(lowest_believed([](int) { return 0; }), 0);
  EXPECT_EQ(lowest_believed([](int hour) { return hour == 50 ? 0 : 400; }, "marginal gCO2/kWh"), 0);
}

}  // namespace joulepod::test
