#include <cmath>
#include <numbers>

#include "inputs/hardware/calibration.hpp"
#include "inputs/site/plant_file.hpp"
#include "planning/calibrate/cooling_fit.hpp"
#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

/// Five simulated days of a hall whose PUE the plant model did not make: 1.3, and 0.015 more for
/// each degree over 18 °C.
class MeteredHall : public ::testing::Test {
 protected:
  static constexpr int hours = 120;

  static double air_c(int hour) {
    return 20 + 9 * std::sin(2 * std::numbers::pi * hour / 24) + 3 * std::sin(hour / 17.0);
  }
  static double true_pue(double dry_bulb_c) { return 1.3 + 0.015 * std::max(0.0, dry_bulb_c - 18); }
  static double it_kw(int hour) { return 500 + 5 * (hour % 7); }

  std::string series(const std::string& name, const std::string& heading,
                     const std::function<std::string(int)>& row) const {
    std::string text = "start time," + heading + "\n";
    for (int hour = 0; hour < hours; ++hour)
      text += fmt::format("{},{}\n", format_rfc3339(at("2024-07-01T00:00Z") + hour * units::h),
                          row(hour));
    return files.write(name, text);
  }

  Words from_files() const {
    return {"calibrate", "--facility-meter", facility, "--it-meter", it, "--weather", weather};
  }
  JsonInput planned(const Words& more) const {
    return joulepod(Words{"plan", in_source("examples/llama3-70b.toml"), "--json"} + more).json();
  }

  TempDir files;
  FakeNode node;
  std::string output = files / "site.toml";
  std::string weather = series("weather.csv", "temperature (C),humidity (%)",
                               [](int hour) { return fmt::format("{:.2f},50", air_c(hour)); });
  std::string it = series("it.csv", "kW", [](int hour) { return std::to_string(it_kw(hour)); });
  std::string facility = series("facility.csv", "kW", [](int hour) {
    return std::to_string(it_kw(hour) * true_pue(air_c(hour)));
  });
};

TEST_F(MeteredHall, TheFitIsScoredOnHeldOutHoursAndThenGivesTheSitesPue) {
  const JsonInput cooling =
      node.run(from_files() + Words{"--output", output, "--json"}).json()["cooling"];
  EXPECT_EQ(cooling["hours"], hours);
  EXPECT_GT(cooling["before_share"], 0.1);
  EXPECT_GT(cooling["constant_pue_held_out_share"], 0.03);
  EXPECT_LT(cooling["held_out_share"], 0.01);

  node.configure(
      fmt::format("[node]\ncalibration = \"{}\"\n[site]\ngrid = \"100g/kWh\"\nweather = \"{}\"\n",
                  output, weather));
  const Words site{"--config", node.path("config.toml")};
  const JsonInput when =
      joulepod(Words{"when", "--power", "1kW", "--duration", "1h", "--earliest",
                     "2024-07-01T06:00Z", "--deadline", "2024-07-01T07:00Z", "--json"} +
               site)
          .json();
  EXPECT_NEAR(when["recommended"]["facility_energy_kwh"], true_pue(air_c(6)), 0.02);
  EXPECT_EQ(when["site"]["cooling"]["fitted_hours"], hours);
}

TEST_F(MeteredHall, TheLedgersReadingsGiveTheSameFit) {
  const Words from_ledger{"calibrate", "--meters", "--weather", weather};
  node.run({"import", facility, "--meter", "facility"});
  EXPECT_THAT(node.run(from_ledger).err, HasSubstr("import --meter"));
  node.run({"import", it, "--meter", "it"});
  const Finished done = node.run(from_ledger);
  EXPECT_THAT(done.out, AllOf(HasSubstr("held-out"), HasSubstr("Unfitted model")));
  EXPECT_EQ(done.out, node.run(from_files()).out);
}

TEST_F(MeteredHall, WhatCannotBeFittedIsRefusedWithItsRemedy) {
  EXPECT_THAT(
      node.run({"calibrate", "--facility-meter", it, "--it-meter", facility, "--weather", weather})
          .err,
      HasSubstr("swapped"));
  EXPECT_THAT(node.run({"calibrate", "--facility-meter", facility, "--it-meter", it}).err,
              HasSubstr("give --weather"));
  EXPECT_THAT(node.run({"calibrate", "--it-meter", it}).err, HasSubstr("both meters"));
  EXPECT_THAT(node.run(from_files() + Words{"--to", "2024-07-02T00:00Z"}).err,
              HasSubstr("24 hours"));
}

TEST_F(MeteredHall, AStoredPlantOfVersion3ServesOnlyItsOwnSite) {
  const std::string stored = in_source("tests/stored/calibration-3.toml");
  const Calibration calibration = must(read_calibration(stored));
  const Overhead extra =
      overhead(calibration.plant.value(), outdoor_air(28, 0.5, 101325), units::kW);
  EXPECT_NEAR(1 + (extra.cooling + extra.distribution) / units::kW, true_pue(28), 0.02);
  EXPECT_EQ(calibration.plant->fit.value().site, "great-britain");

  const JsonInput own = planned({"--calibration", stored, "--site", "great-britain"});
  EXPECT_GT(own["recommended"]["mean_pue"], 1.27);
  const JsonInput other = planned({"--calibration", stored, "--site", "germany"});
  EXPECT_LT(other["recommended"]["mean_pue"], 1.2);
  EXPECT_THAT(other["warnings"].dump(), HasSubstr("was fitted at"));
}

TEST(CoolingFit, AStepThatOnlyTheLastHoursShowIsInTheHeldOutError) {
  std::vector<MeteredHour> hours;
  for (int hour = 0; hour < 50; ++hour) {
    const Instant start = at("2024-07-01T00:00Z") + hour * units::h;
    const bool hot = hour >= 40;
    hours.push_back({{start, start + units::h},
                     100 * units::kW,
                     (hot ? 160 : 120) * units::kW,
                     outdoor_air(hot ? 35 : 5, 0.5, 101325)});
  }
  const CoolingFit fit = must(fit_cooling(must(load_cooling_defaults()).plant, hours));
  // The fit to all hours has seen the heat, and matches it. The score must not take credit for
  // that.
  const Overhead extra = overhead(fit.plant, hours.back().air, 100 * units::kW);
  EXPECT_NEAR((extra.cooling + extra.distribution) / units::kW, 60, 3);
  EXPECT_GT(fit.held_out.value(), 0.02);
}

}  // namespace joulepod::test
