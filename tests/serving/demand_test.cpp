#include "planning/serving/demand.hpp"

#include "support/testing.hpp"

namespace joulepod::test {

Result<std::vector<DemandStep>> demand_in(std::string_view text) {
  const TempDir folder;
  Warnings warnings;
  return read_demand_file(folder.write("demand.csv", text), warnings);
}

TEST(DailyDemand, FollowsTheClocksOfItsZone) {
  const Demand demand{must(demand_from_rates({"1", "5"})), must(TimeZone::parse("Asia/Tokyo"))};
  const StepSeries day = demand.day_from(at("2027-03-01T01:00Z"));
  EXPECT_EQ(day.at(at("2027-03-01T02:59Z")), 1);
  EXPECT_EQ(day.at(at("2027-03-01T03:00Z")), 5);
  EXPECT_EQ(day.at(at("2027-03-01T15:00Z")), 1);
  EXPECT_DOUBLE_EQ(day.integral(day.period()), 6 * 43'200);
}

TEST(DailyDemand, CoversADayAcrossAChangeOfTheClocks) {
  const std::vector<std::string> rates(96, "2");
  const Demand demand{must(demand_from_rates(rates)), must(TimeZone::parse("Europe/Berlin"))};
  for (const char* start : {"2027-03-27T12:07Z", "2027-10-30T12:07Z"}) {
    const StepSeries day = demand.day_from(at(start));
    EXPECT_EQ(day.period().length(), units::day);
    EXPECT_DOUBLE_EQ(day.integral(day.period()), 2 * 86'400);
  }
}

TEST(DailyDemand, ReadsAFileAsPeopleSaveIt) {
  for (const char* text :
       {"time,requests_per_s\n06:00,2.5\n18:30,10\n",
        "\xEF\xBB\xBFOur traffic\r\nHour;Requests per min\r\n18,5;600\r\n6;150\r\n",
        "Time\tRPS\n6:00 AM\t2.5\n6:30 PM\t10\nExported by ops\n"}) {
    const Demand demand{must(demand_in(text)), TimeZone()};
    const StepSeries day = demand.day_from(at("2027-03-01T00:00Z"));
    EXPECT_THAT(std::vector(day.values().begin(), day.values().end()), ElementsAre(10, 2.5, 10))
        << text;
    EXPECT_EQ(day.step(2).begin, at("2027-03-01T18:30Z")) << text;
  }
}

TEST(DailyDemand, ABadFileIsRefusedAtItsLine) {
  EXPECT_THAT(error_of(demand_in("hour,rps\n1,5\n25,5\n")),
              HasSubstr("demand.csv:3: \"25\" is not a time"));
  EXPECT_THAT(error_of(demand_in("hour,rps\n1,5\n01:00,6\n")),
              HasSubstr("demand.csv:3: this time of day comes twice"));
  EXPECT_THAT(error_of(demand_in("hour,rps\n1,-5\n")), HasSubstr("demand.csv:2: the rate"));
  EXPECT_THAT(error_of(demand_in("hour,load\n1,5\n")), HasSubstr("requests_per_s"));
  EXPECT_THAT(error_of(demand_in("hour,rps\n1,0\n")), HasSubstr("every rate is 0"));
  EXPECT_THAT(error_of(demand_from_rates(std::vector<std::string>(1441, "1"))),
              HasSubstr("limit of 1440"));
}

}  // namespace joulepod::test
