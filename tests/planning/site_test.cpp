#include <cmath>

#include "inputs/site/plant_file.hpp"
#include "inputs/site/site_settings.hpp"
#include "model/site/built_in_sites.hpp"
#include "model/site/footprint.hpp"
#include "planning/plan/start_search.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

Site site_named(const std::string& name) {
  Warnings warnings;
  return must(load_site({.site = Setting{name, "--site"}}, 0, warnings));
}

bool about_equal(double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(a) + 1e-9; }

TEST(Cooling, WarmerAirNeverLowersPue) {
  const CoolingPlant usual = must(load_cooling_defaults()).plant;
  for_all(3000, [&] {
    CoolingPlant plant = usual;
    plant.altitude = any_number(0, 4500) * units::m;
    plant.liquid_fraction = any_number(0, 1);
    plant.load = any_number(0.05, 1);
    const double humidity = any_number(0.02, 1);
    const auto cooling_at = [&](double celsius) {
      const OutdoorAir air = outdoor_air(celsius, humidity, pressure_at(plant.altitude));
      return overhead(plant, air, 100 * units::kW).cooling / units::W;
    };
    const double celsius = any_number(-35, 45);
    holds(cooling_at(celsius + any_number(0, 3)) >= cooling_at(celsius) - 1e-6, "warmer is dearer");
  });
}

TEST(Cooling, ThinAirCostsAndLiquidSaves) {
  const CoolingPlant usual = must(load_cooling_defaults()).plant;
  CoolingPlant high = usual;
  high.altitude = 2266 * units::m;
  CoolingPlant liquid = usual;
  liquid.liquid_fraction = 0.8;
  const auto cooling = [](const CoolingPlant& plant) {
    return overhead(plant, {.dry_bulb_c = 25, .wet_bulb_c = 18}, units::kW).cooling / units::W;
  };
  EXPECT_GT(cooling(high), cooling(usual));
  EXPECT_LT(cooling(liquid), cooling(usual));
}

TEST(Air, MatchesPsychrometricTables) {
  EXPECT_NEAR(outdoor_air(30, 0.5, pressure_at({})).wet_bulb_c, 22.0, 0.2);
  EXPECT_NEAR(pressure_at(2000 * units::m), 79'495, 100);
}

TEST(Footprint, OnAFlatGridIsPlainArithmetic) {
  Warnings warnings;
  const Site site = must(load_site(
      {.grid = Setting{"300g/kWh"}, .price = Setting{"0.1EUR/kWh"}, .pue = Setting{"1.5"}}, 0,
      warnings));
  const Footprint cost =
      footprint(Load::steady(2 * units::h, 10 * units::kW), site, at("2024-01-01T00:20Z"));
  EXPECT_NEAR(cost.facility / units::kWh, 30, 1e-9);
  EXPECT_NEAR(cost.carbon.value() / units::kg, 9, 1e-9);
  EXPECT_NEAR(cost.cost.value() / units::money, 3, 1e-9);
  EXPECT_FALSE(cost.water);
}

TEST(Site, APriceWithGroupedDigitsIsNotReadInPart) {
  Warnings warnings;
  EXPECT_THAT(error_of(load_site({.price = Setting{"1 800 EUR/MWh"}}, 0, warnings)),
              HasSubstr("not a price"));
}

TEST(Footprint, ConservesEnergyHoweverALoadIsCut) {
  const Site site = site_named("texas");
  for_all(200, [&] {
    const Instant start = at("2027-01-01T00:00Z") + any_number(0, 400) * units::day;
    Load load;
    Footprint parts;
    Energy drawn;
    for (int left = any_int(1, 5); left > 0; --left) {
      const LoadSegment part{any_number(0.01, 30) * units::h, any_number(1, 900) * units::kW};
      const Footprint alone = footprint(Load{{part}}, site, start + load.duration());
      if (load.segments.empty()) {
        parts = alone;
      } else {
        parts += alone;
      }
      load.segments.push_back(part);
      drawn += part.duration * part.power;
    }
    const Footprint whole = footprint(load, site, start);
    holds(std::abs(whole.it / drawn - 1) < 1e-7, "IT energy is the load's");
    holds(std::abs(whole.carbon.value() / parts.carbon.value() - 1) < 1e-7, "carbon adds up");
    holds(std::abs(whole.facility / parts.facility - 1) < 1e-7, "facility energy adds up");
    holds(whole.cooling().value() > Energy{}, "cooling takes energy");
  });
}

TEST(BuiltInSites, AllServeAnyDateAndNameTheirSource) {
  for (const std::string& name : must(built_in_site_names())) {
    const Site site = site_named(name);
    const Footprint cost =
        footprint(Load::steady(units::day, units::kW), site, at("2040-02-29T00:00Z"));
    EXPECT_TRUE(cost.pue() > 1.03 && cost.pue() < 1.6) << name;
    EXPECT_GT(cost.carbon.value() / units::kg, 0.5) << name;
    EXPECT_THAT(site.grid.value().g_per_kwh.source, Not(IsEmpty())) << name;
  }
  EXPECT_THAT(site_named("qinghai").grid.value().g_per_kwh.source, HasSubstr("modelled"));
}

TEST(StartSearch, EqualsBruteForce) {
  for_all(300, [] {
    std::vector<Instant> edges{Instant{}};
    std::vector<double> values;
    while (edges.back().since_epoch < 300 * units::s) {
      edges.push_back(edges.back() + any_int(1, 25) * units::s);
      values.push_back(any_int(-20, 200));
    }
    const StepSeries rate(edges, values);
    const int duration = any_int(1, 100);
    const int earliest = any_int(0, 100);
    const int latest = earliest + any_int(0, 100);
    std::vector<double> scores;
    for (int start = earliest; start <= latest; ++start) {
      double sum = 0;
      for (int t = start; t < start + duration; ++t) sum += rate.at({t * units::s});
      scores.push_back(sum);
    }
    const auto best = std::ranges::min_element(scores);
    const ScoredStart found =
        improving_starts(rate, duration * units::s, {earliest * units::s}, {latest * units::s})
            .back();
    holds(about_equal(found.score, *best), "the score is the lowest");
    holds(found.start.since_epoch / units::s == earliest + static_cast<int>(best - scores.begin()),
          "the start is the first with that score");
  });
}

}  // namespace joulepod::test
