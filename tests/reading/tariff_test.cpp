#include "model/site/tariff.hpp"

#include "inputs/site/site_settings.hpp"
#include "model/site/footprint.hpp"
#include "support/files.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

const std::string pacific_site = R"(pue = 1
timezone = "America/Los_Angeles"
price = "0.10USD/kWh"
[tariff]
holidays = [2024-07-04]
[tariff.rates.summer-peak]
price = "$0.30/kWh"
season = "Jun-Sep"
days = "Mon-Fri"
hours = "4pm-9pm"
[tariff.rates.winter-night]
price = "50USD/MWh"
season = "Nov 2 - Mar 15"
hours = "22:30-06:00"
[tariff.demand.any-time]
price = "20USD/kW"
window = "15min"
[tariff.demand.summer-peak]
price = "10USD/kW"
window = "1h"
season = "Jun-Sep"
hours = "16:00-21:00"
)";

Result<Site> site_with_tariff(const std::string& text, SiteSettings settings = {}) {
  const TempDir folder;
  settings.site = Setting{folder.write("site.toml", text), "--site"};
  Warnings warnings;
  return load_site(settings, 0, warnings);
}

double cost_of_a_kilowatt(const Site& site, std::string_view start, double hours) {
  const Load load{.segments = {{.duration = hours * units::h, .power = units::kW}}};
  return footprint(load, site, at(start)).cost.value() / units::money;
}

std::vector<EnergyInterval> steady_readings(Period period, Duration step, Power power) {
  std::vector<EnergyInterval> readings;
  for (Instant t = period.begin; t < period.end; t = t + step)
    readings.push_back({{t, t + step}, power * step});
  return readings;
}

}  // namespace

TEST(Tariff, RatesFollowTheSitesClocksIntoTheFootprint) {
  const Site site = must(site_with_tariff(pacific_site));
  EXPECT_NEAR(cost_of_a_kilowatt(site, "2024-07-01T15:30-07:00", 1), 0.05 + 0.15, 1e-9);
  EXPECT_NEAR(cost_of_a_kilowatt(site, "2024-09-30T00:00-07:00", 48), 43 * 0.1 + 5 * 0.3, 1e-9);
  EXPECT_NEAR(cost_of_a_kilowatt(site, "2024-07-06T17:00-07:00", 1), 0.1, 1e-9) << "a Saturday";
  EXPECT_NEAR(cost_of_a_kilowatt(site, "2024-07-04T17:00-07:00", 1), 0.1, 1e-9) << "a holiday";
  // The night on which the clocks go back has eight and a half cheap hours.
  EXPECT_NEAR(cost_of_a_kilowatt(site, "2024-11-02T22:00-07:00", 10), 8.5 * 0.05 + 0.15, 1e-9);
  EXPECT_THAT(
      site.tariff->per_mwh.typical_parts({at("2024-07-01T00:00Z"), at("2025-01-01T00:00Z")}),
      IsEmpty());
}

TEST(Tariff, APriceFlagReplacesItAndAZoneFlagDoesNotMoveIt) {
  const Site flat =
      must(site_with_tariff(pacific_site, {.price = Setting{"0.2EUR/kWh", "--price"}}));
  EXPECT_NEAR(cost_of_a_kilowatt(flat, "2024-07-01T17:00-07:00", 1), 0.2, 1e-9);
  const Site same =
      must(site_with_tariff(pacific_site, {.timezone = Setting{"UTC", "--timezone"}}));
  EXPECT_NEAR(cost_of_a_kilowatt(same, "2024-07-01T17:00-07:00", 1), 0.3, 1e-9);
}

TEST(Tariff, MistakesNameTheirLineAndRemedy) {
  const auto error_with = [](std::string_view from, std::string_view to) {
    return error_of(site_with_tariff(replace_all(pacific_site, from, to)));
  };
  EXPECT_THAT(error_with("timezone", "name"), HasSubstr("time zone"));
  EXPECT_THAT(error_with("price = \"0.10USD/kWh\"", ""), HasSubstr("no rate applies"));
  EXPECT_THAT(error_with("0.10USD", "0.10EUR"), HasSubstr("one currency"));
  EXPECT_THAT(error_with("4pm-9pm", "4-9pm"), HasSubstr("site.toml:10: hours"));
  EXPECT_THAT(error_with("4pm-9pm", "16:00-20:59"), HasSubstr("quarter hours"));
  EXPECT_THAT(error_with("Mon-Fri", "Mon-Fry"), HasSubstr("site.toml:9: days"));
  EXPECT_THAT(error_with("Nov 2", "Nov 31"), HasSubstr("site.toml:13: season"));
  EXPECT_THAT(error_with("20USD/kW", "20USD/kWh"), HasSubstr("price for power"));
  EXPECT_THAT(error_with("15min", "7min"), HasSubstr("divide an hour"));
  EXPECT_THAT(error_with("[tariff.rates.summer",
                         "[tariff.rates.all]\nprice = \"1USD/kWh\"\n[tariff.rates.summer"),
              HasSubstr("never applies"));
}

TEST(DemandCharge, IsOnTheHighestMeanOverItsWindowInTheLocalMonth) {
  const Tariff tariff = must(site_with_tariff(pacific_site)).tariff.value();
  const Period july{at("2024-07-01T00:00-07:00"), at("2024-08-01T00:00-07:00")};
  std::vector<EnergyInterval> readings = steady_readings(july, 5 * units::min, 100 * units::kW);
  // Five minutes at 400 kW end the month, which in UTC is in August.
  readings.back().energy *= 4;
  const std::vector<MonthlyDemand> demands = demand_charges(tariff, readings, july);
  ASSERT_EQ(demands.size(), 2);
  EXPECT_EQ(demands[0].month, july);
  EXPECT_NEAR(demands[0].charge.value() / units::money, 200 * 20, 1e-6);
  EXPECT_EQ(demands[0].peak_window.value().end, july.end);
  EXPECT_NEAR(demands[1].charge.value() / units::money, 100 * 10, 1e-6);
  EXPECT_FALSE(demands[0].is_lower_bound());
}

TEST(DemandCharge, IsALowerBoundOrUnknownWhereTheReadingsFallShort) {
  const Tariff tariff = must(site_with_tariff(pacific_site)).tariff.value();
  const Period november{at("2024-11-01T00:00-07:00"), at("2024-12-01T00:00-08:00")};
  const auto hourly = steady_readings(november, units::h, 100 * units::kW);
  const std::vector<MonthlyDemand> demands =
      demand_charges(tariff, hourly, {november.begin, november.end + units::day});
  ASSERT_EQ(demands.size(), 2);
  EXPECT_TRUE(demands[0].coarse);
  EXPECT_EQ(demands[0].coverage, 1);
  EXPECT_FALSE(demands[1].charge);

  const auto fine = steady_readings(november, 15 * units::min, 100 * units::kW);
  const MonthlyDemand part =
      demand_charges(tariff, fine, {november.begin, november.begin + units::day}).at(0);
  EXPECT_NEAR(part.coverage, 24.0 / 721, 1e-9);
  EXPECT_TRUE(part.is_lower_bound());
}

}  // namespace joulepod::test
