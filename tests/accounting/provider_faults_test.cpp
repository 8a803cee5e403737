#include "accounting/providers.hpp"

namespace joulepod::test {

TEST_F(Providers, AnAnswerForAnotherZoneIsRefused) {
  const Instant now = at("2024-07-01T00:00Z");
  const std::string uk = R"("data":[{"from":"2024-07-01T00:00Z","intensity":{"forecast":9}}]}})";
  for (
      const auto& [service, zone, body] :
      std::vector<std::tuple<Service, std::string, std::string>>{
          {Service::uk_carbon_intensity, "13", R"({"data":{"regionid":1,)" + uk},
          {Service::uk_carbon_intensity, "RG10", R"({"data":{"postcode":"AB1",)" + uk},
          {Service::watttime, "PJM_DC",
           R"({"meta":{"region":"CAISO_NORTH"},"data":[{"point_time":"2024-07-01T00:00Z","value":9}]})"},
          {Service::electricity_maps, "DE",
           R"({"data":[{"zone":"FR","datetime":"2024-07-01T00:00Z","carbonIntensity":9}]})"}}) {
    refuse({body});
    warnings.clear();
    EXPECT_FALSE(live_grid(provider_of(service, zone), {{now, now + units::h}, now}, {}, warnings));
    EXPECT_THAT(warnings, Contains(HasSubstr("not the zone asked for")));
  }
  EXPECT_EQ(server.requests().back().parameter("disableCallerLookup"), "true");
}

TEST_F(Providers, AnOutageThatComesAsZerosIsAGap) {
  const Period days{at("2024-07-01T00:00Z"), at("2024-07-04T00:00Z")};
  refuse({R"({"zone":"DE","data":)" +
          items_over(days, units::h,
                     [](const std::string& time) {
                       return fmt::format(R"({{"datetime":"{}","carbonIntensity":{}}})", time,
                                          contains(time, "02T0") ? 0 : 400);
                     }) +
          '}'});
  const Signal grid =
      ask(provider_of(Service::electricity_maps, "DE"), days, days.end + units::day);
  EXPECT_THAT(grid.over(days).values(), ElementsAre(400));
  EXPECT_THAT(warnings, Contains(HasSubstr("taken as a gap")));
}

}  // namespace joulepod::test
