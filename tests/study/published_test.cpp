// The figures are those of Xian Cai, "PUE is blind to the schedule" (2026), from the author's
// repository caixian901-design/high-altitude-datacentre-cooling (results CC BY 4.0).

#include <map>

#include "base/formats/table.hpp"
#include "base/formats/values.hpp"
#include "studies.hpp"

namespace joulepod::test {
namespace {

const JsonInput& plateau() {
  static const JsonInput result = joulepod({"sweep", example("plateau-study"), "--json"}).json();
  return result;
}

struct PublishedSchedule {
  int parallelism;
  int sync_interval;
  double makespan_h;
  double duty_cycle;
  double facility_mwh;
  double carbon_t;
};

constexpr std::array<PublishedSchedule, 10> published{{
    {2, 2, 21.073323, 0.685437, 222.88081, 64.25373},
    {4, 4, 10.243056, 0.759322, 111.63955, 28.35244},
    {8, 10, 5.394607, 0.823868, 60.31643, 17.78295},
    {16, 25, 3.226389, 0.860956, 36.59632, 11.77315},
    {32, 32, 2.405375, 0.808375, 26.73148, 8.86274},
    {64, 100, 1.730816, 0.882692, 19.79659, 6.72721},
    {128, 250, 1.433189, 0.920635, 16.62986, 5.69922},
    {256, 500, 1.295430, 0.938127, 15.13032, 5.21239},
    {512, 1000, 1.219801, 0.953594, 14.32937, 4.95300},
    {1024, 1000, 1.217172, 0.934258, 14.19572, 4.90742},
}};

}  // namespace

TEST(PlateauStudy, CsvHasTheTenSchedulesToEveryPublishedDigit) {
  Table table =
      must(Table::parse({"csv", joulepod({"sweep", example("plateau-study"), "--csv"}).out}));
  must(table.use_header(0));
  ASSERT_EQ(table.rows(), 3840);
  std::size_t found = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](std::string_view name) { return table.cell(row, *table.column({name})); };
    if (cell("grid") != "daily" || cell("liquid_fraction") != "0.8") continue;
    const auto value = [&](std::string_view name) { return to_number(cell(name)).value(); };
    for (const PublishedSchedule& paper : published) {
      if (value("parallelism") != paper.parallelism ||
          value("sync_interval") != paper.sync_interval)
        continue;
      ++found;
      EXPECT_NEAR(value("makespan_h"), paper.makespan_h, 5e-7);
      EXPECT_NEAR(value("duty_cycle"), paper.duty_cycle, 5e-7);
      EXPECT_NEAR(value("facility_energy_kwh") / 1000, paper.facility_mwh, 5e-6);
      EXPECT_NEAR(value("carbon_kg") / 1000, paper.carbon_t, 5e-6);
      EXPECT_NEAR(value("mean_pue"), 1.1490311, 5e-8);
      EXPECT_EQ(cell("feasible"), paper.parallelism == 1024 ? "false" : "true");
    }
  }
  EXPECT_EQ(found, published.size());
}

TEST(PlateauStudy, EveryPointHasFiguresAnd52PairsAreFeasible) {
  ASSERT_EQ(plateau()["rows"].size(), 3840);
  for (const JsonInput& row : plateau()["rows"]) {
    ASSERT_EQ(row["feasible"], row["sync_interval"] >= row["parallelism"]);
    ASSERT_EQ(row["reason"].is_null(), row["feasible"]);
    ASSERT_GT(number(row["carbon_kg"]), 0);
    ASSERT_DOUBLE_EQ(number(row["peak_it_kw"]), 10'400);
    ASSERT_EQ(row["water_l"], nullptr);
  }
  EXPECT_EQ(plateau()["feasible_points"], 52 * 8 * 4);
}

TEST(PlateauStudy, TheReportFindsThePapersSchedulesAndTheirSpans) {
  const JsonInput& schedules = plateau()["findings"]["schedules"];
  ASSERT_EQ(schedules["rows"].size(), published.size());
  for (std::size_t i = 0; i < published.size(); ++i) {
    EXPECT_EQ(schedules["rows"][i]["parallelism"], published.at(i).parallelism);
    EXPECT_EQ(schedules["rows"][i]["sync_interval"], published.at(i).sync_interval);
  }
  EXPECT_NEAR(number(schedules["carbon_ratio"]), 13.1, 0.05);
  EXPECT_NEAR(number(schedules["energy_per_step_ratio"]), 15.7, 0.05);
  EXPECT_THAT(column_of(plateau()["findings"]["levers"], "name"),
              ElementsAre("schedule", "grid", "start", "cooling"));
}

TEST(PlateauStudy, AirCoolingEmitsTheSameShareMoreAtEveryPoint) {
  std::map<std::string, std::map<double, double>> carbon;
  for (const JsonInput& row : plateau()["rows"]) {
    const JsonInput others{row["parallelism"], row["sync_interval"], row["grid"]};
    carbon[others.dump()][number(row["liquid_fraction"])] = number(row["carbon_kg"]);
  }
  ASSERT_EQ(carbon.size(), 480);
  for (const auto& [point, by_fraction] : carbon) {
    const double ratio = by_fraction.at(0) / by_fraction.at(1);
    ASSERT_NEAR(100 * (ratio - 1), 9.11, 0.005) << point;
    ASSERT_NEAR(ratio, 1.2312987 / 1.1284642, 1e-7) << point;
  }
}

TEST(PlateauStudy, StartHourCommunicationAndRack) {
  const JsonInput& findings = plateau()["findings"];
  EXPECT_EQ(findings["start_hours"]["duration_s"], 12 * 3600);
  EXPECT_NEAR(100 * number(findings["start_hours"]["worst_over_best"]), 53.5, 0.05);
  EXPECT_NEAR(number(findings["communication"]["at_accelerator_kg_per_h"]), 0.096, 1e-9);
  EXPECT_NEAR(number(findings["communication"]["at_meter_kg_per_h"]),
              (0.320 + 0.340) * 0.30 * 1.149, 1e-4);
  EXPECT_NEAR(number(findings["least_liquid_fraction"]), 0.5192, 5e-5);
  EXPECT_EQ(findings["annual_pue"]["meets_target"], true);
  for (const JsonInput& row : plateau()["rows"])
    ASSERT_EQ(row["rack_cooled"], number(row["liquid_fraction"]) > 0.5192);
}

TEST(PlateauStudy, ShanghaisAnnualPueFromItsWeatherFile) {
  NEEDS_DATA();
  const JsonInput annual = sweep_text(example_sweeping("plateau-study", ""),
                                      {"--json", "--weather", in_data("weather/shanghai.epw")})
                               .json()["findings"]["annual_pue"]["by_liquid_fraction"];
  ASSERT_THAT(column_of(annual, "liquid_fraction"), ElementsAre(0, 0.8, 1));
  EXPECT_NEAR(number(annual[0]["pue"]), 1.2092120, 5e-8);
  EXPECT_NEAR(number(annual[1]["pue"]), 1.1472377, 5e-8);
  EXPECT_NEAR(number(annual[2]["pue"]), 1.1317442, 5e-8);
}

TEST(PlateauStudy, TheTwoLoopPueDipsAndThenJumpsAsTheAirWarms) {
  const JsonInput rows =
      rows_of(changed(example_sweeping("plateau-study", "mean_c = [20, 20.01, 32.1]"),
                      "yearly_swing_c = 12.5", ""));
  EXPECT_NEAR(number(rows[0]["mean_pue"]), 1.149, 5e-4);
  EXPECT_NEAR(number(rows[1]["mean_pue"]), 1.140, 5e-4);
  EXPECT_NEAR(number(rows[2]["mean_pue"]), 1.296, 5e-4);
}

TEST(PlateauStudy, BillingOnlyTheAcceleratorsInUseReversesTheOrder) {
  const JsonInput result = joulepod({"sweep", example("plateau-in-use"), "--json"}).json();
  const JsonInput& schedules = result["findings"]["schedules"]["rows"];
  EXPECT_EQ(result["points"], 3840);
  EXPECT_NEAR(number(schedules[0]["carbon_kg"]), 12.85, 0.005);
  EXPECT_NEAR(number(schedules[1]["carbon_kg"]), 11.34, 0.005);
  EXPECT_NEAR(number(schedules[9]["carbon_kg"]), 502.5, 0.05);
}

}  // namespace joulepod::test
