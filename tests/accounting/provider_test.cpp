#include <filesystem>
#include <list>

#include "accounting/providers.hpp"

namespace joulepod::test {

TEST_F(Providers, UkRecordedAnswers) {
  NEEDS_DATA();
  server.play([](const Asked& asked) {
    return recorded(asked.target.ends_with("fw48h") ? "uk_national_fw48h_2024-01-12T0601Z.json"
                                                    : "uk_national_with_actuals_2023-03-22.json");
  });
  const Provider uk = provider_of(Service::uk_carbon_intensity);
  const Instant now = at("2024-01-12T06:00Z");
  EXPECT_EQ(value_of(ask_ahead(uk, now), "2024-01-12T06:45Z"), 301);
  EXPECT_EQ(server.requests().at(0).target, "/intensity/2024-01-12T06:01Z/fw48h");
  EXPECT_EQ(value_of(ask(uk, {at("2023-03-22T11:30Z"), at("2023-03-22T12:30Z")}, now),
                     "2023-03-22T12:10Z"),
            50);
}

TEST_F(Providers, UkHistoryKeepsToTheRangeLimitAndIsAskedForOnce) {
  const Period quarter{at("2024-07-01T00:00Z"), at("2024-10-01T00:00Z")};
  for (const std::string zone : {"", "13", "RG10"}) {
    const Provider uk = provider_of(Service::uk_carbon_intensity, zone);
    EXPECT_THAT(ask(uk, quarter, at("2024-12-01T00:00Z")).typical_parts(quarter), IsEmpty());
    EXPECT_THAT(warnings, IsEmpty());
    const std::size_t calls = server.requests().size();
    EXPECT_EQ(value_of(ask(uk, quarter, at("2025-12-01T00:00Z")), "2024-08-01T00:00Z"), 200);
    EXPECT_EQ(server.requests().size(), calls);
  }
  EXPECT_THAT(server.requests().back().target, ::testing::EndsWith("/postcode/RG10"));
}

TEST_F(Providers, UkHistoryIsWholeAcrossNewYear) {
  const Period period{at("2023-12-25T00:00Z"), at("2024-01-10T00:00Z")};
  const Signal grid =
      ask(provider_of(Service::uk_carbon_intensity), period, at("2024-03-01T00:00Z"));
  EXPECT_THAT(grid.typical_parts(period), IsEmpty());
}

TEST_F(Providers, TheFirstMinutesOfAWindowAreNoError) {
  const Provider uk = provider_of(Service::uk_carbon_intensity);
  const Instant now = floor_to(at("2024-07-10T00:00Z"), history_window(uk.service)) + units::min;
  const Period period{now - units::day, now};
  EXPECT_THAT(ask(uk, period, now).typical_parts(period), IsEmpty());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Providers, ElectricityMapsOnAPlanWithOnlyTheLastDay) {
  NEEDS_DATA();
  server.play([](const Asked& asked) {
    if (!contains(asked.headers, "auth-token: " + api_secret + "\r\n")) return Reply{"{}", 401};
    return contains(asked.target, "/history?")
               ? recorded("emaps_v3_history.json")
               : Reply{R"({"error":"Endpoint not available"})", 401};
  });
  Provider maps = provider_of(Service::electricity_maps, "DE");
  maps.basis = Basis::lifecycle;
  const Instant now = at("2024-03-06T19:30Z");
  EXPECT_EQ(value_of(ask(maps, {now - units::day, now + units::day}, now), "2024-03-05T21:30Z"),
            607);
  EXPECT_THAT(warnings, Contains(HasSubstr("Endpoint not available")));

  // Life-cycle figures are not passed off as the direct ones that were asked for.
  maps.basis = Basis::direct;
  EXPECT_FALSE(live_grid(maps, {{now - units::day, now}, now}, {}, warnings));
  EXPECT_EQ(server.requests().back().parameter("emissionFactorType"), "direct");
}

TEST_F(Providers, ElectricityMapsHistoryKeepsToTenDays) {
  server.play([](const Asked& asked) {
    const Period period{at(asked.parameter("start")), at(asked.parameter("end"))};
    if (period.length() > 10 * units::day) return Reply{"{}", 400};
    return Reply{
        "{\"data\":" +
        items_over(
            period, units::h,
            [](const std::string& time) {
              return fmt::format(
                  R"({{"datetime":"{}","carbonIntensity":{},"emissionFactorType":"direct"}})", time,
                  contains(time, "05T03") ? "null" : "300");
            }) +
        '}'};
  });
  configure("grid", "electricity-maps", "zone = \"DE\"", "pue = 1");
  books.import_text(sacct_header + sacct_line(1, "ada", "00:00", "01:00", 1));
  const JsonInput report = books.report({"--period", "2024-07"});
  EXPECT_THAT(report["warnings"], IsEmpty());
  EXPECT_NEAR(report["cue_kg_per_kwh"], 0.3, 1e-9);
  EXPECT_EQ(report["total"]["typical_grid_share"], 0);
  EXPECT_THAT(report["sources"][0]["grid"].dump(), HasSubstr("Electricity Maps for DE"));
}

TEST_F(Providers, ElectricityMapsIsAskedForItsLongestForecastAndThenItsUsual) {
  const Instant now = at("2024-07-01T00:00Z");
  for (const bool allowed : {true, false}) {
    server.play([&](const Asked& asked) {
      const bool longest = contains(asked.target, "horizonHours=72");
      if (longest && !allowed) return Reply{R"({"error":"Not in your plan"})", 400};
      const std::string points = items_over(
          {now, now + (longest ? 72 : 24) * units::h}, units::h, [](const std::string& time) {
            return R"({"carbonIntensity":300,"datetime":")" + time + "\"}";
          });
      return Reply{R"({"emissionFactorType":"direct","forecast":)" + points + '}'};
    });
    const Signal grid =
        ask_ahead(provider_of(Service::electricity_maps, allowed ? "DE" : "FR"), now);
    EXPECT_EQ(grid.recording.value().series.period().length(), (allowed ? 72 : 24) * units::h);
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Providers, WattTimeLogsInOnceAndGivesAMarginalRateInGrams) {
  NEEDS_DATA();
  server.play([](const Asked& asked) {
    if (asked.target == "/login")
      return contains(asked.headers, "Basic YWRhOnMzY3JldC10MGtlbg==")
                 ? Reply{R"({"token":"session"})"}
                 : Reply{"", 403};
    return contains(asked.headers, "Bearer session")
               ? recorded("watttime_v3_forecast_DOC_EXAMPLE.json")
               : Reply{"", 401};
  });
  const Instant now = at("2022-07-15T00:00Z");
  const Grid average{{.typical = Pattern({1})}, Basis::direct};
  const Grid grid = live_grid(provider_of(Service::watttime, "CAISO_NORTH"),
                              {{now - 90 * units::day, now + units::h}, now}, average, warnings)
                        .value();
  EXPECT_EQ(grid.basis, Basis::marginal);
  EXPECT_NEAR(value_of(grid.g_per_kwh, "2022-07-15T00:01Z"), 1048.41319 * 0.45359237, 1e-3);
  EXPECT_GT(grid.g_per_kwh.typical.at(now + units::day), 400) << "an average must not fill in";
  const std::vector<Asked> requests = server.requests();
  EXPECT_EQ(std::ranges::count(requests, "/login", &Asked::target), 1);
  EXPECT_LE(at(requests.back().parameter("end")) - at(requests.back().parameter("start")),
            30 * units::day);
}

TEST_F(Providers, OpenMeteoGivesWhatItsFileGives) {
  NEEDS_DATA();
  const std::string file = in_data("weather/openmeteo_US-TEX-ERCO_2024.json");
  refuse({contents_of(file)});
  books.import_text(sacct_header + sacct_line(1, "ada", "18:00", "22:00", 8));
  const JsonInput from_file = books.receipt("1", {"--weather", file});
  configure("weather", "open-meteo", "latitude = 32.8\nlongitude = -96.8");
  const JsonInput live = books.receipt("1");
  EXPECT_NEAR(live["mean_pue"], number_at(from_file, "mean_pue"), 1e-9);
  EXPECT_THAT(live["sources"][0]["cooling"].dump(), HasSubstr("Open-Meteo (CC BY 4.0)"));
  EXPECT_THAT(server.requests().at(0).target,
              ::testing::StartsWith("/v1/archive?latitude=32.8&longitude=-96.8"));
}

TEST_F(Providers, ManyUsersMakeOneCall) {
  configure("grid", "uk-carbon-intensity");
  std::list<Process> users;
  for (int i = 0; i < 100; ++i) users.emplace_back(when({"--duration", "1h"}));
  for (Process& user : users) EXPECT_THAT(user.wait().out, HasSubstr("NESO"));
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(Providers, BackOffOn429AndLabelStaleData) {
  const Provider uk = provider_of(Service::uk_carbon_intensity);
  const Instant start = at("2024-07-01T00:00Z");
  const auto source_after = [&](int minutes) {
    return ask_ahead(uk, start + minutes * units::min).source;
  };
  EXPECT_THAT(source_after(0), Not(HasSubstr("stale")));
  refuse({"Too many requests", 429, "Retry-After: 600\r\n"});
  for (const int minutes : {60, 61, 69}) {
    EXPECT_THAT(source_after(minutes), HasSubstr("stale: last fetched Mon 2024-07-01 00:00"));
    EXPECT_THAT(warnings, Contains(HasSubstr("429")));
  }
  EXPECT_EQ(server.requests().size(), 2);

  // With no Retry-After, the wait doubles.
  refuse({"", 500});
  for (const int minutes : {70, 71, 72, 73, 75}) source_after(minutes);
  EXPECT_EQ(server.requests().size(), 4);
  server.play(uk_api);
  EXPECT_THAT(source_after(76), Not(HasSubstr("stale")));
}

TEST_F(Providers, EachErrorFallsBackWithALabelAndShowsNoSecret) {
  const std::string maps = "zone = \"DE\"";
  const std::string watt = "zone = \"CAISO_NORTH\"\nusername = \"ada\"";
  const std::string place = "latitude = 1\nlongitude = 2";
  struct Case {
    std::string name, more;
    Reply reply;
    std::string said;
  };
  books.import_text(sacct_header + sacct_line(1, "ada", "00:00", "01:00", 1));
  for (const Case& each : std::vector<Case>{
           {"uk-carbon-intensity",
            "",
            {R"({"error":{"code":"400 Bad Request","message":"Bad date"}})", 400},
            "Bad date"},
           {"uk-carbon-intensity",
            "",
            {R"({"error":{"code":"500","message":"Down"}})", 500},
            "Down"},
           {"uk-carbon-intensity", "zone = \"XX9\"", {""}, "its answer"},
           {"uk-carbon-intensity", "", {"<html>Log in to the Wi-Fi</html>"}, "its answer"},
           {"electricity-maps",
            maps,
            {R"({"message":"Invalid token s3cret-t0ken"})", 401},
            "Invalid token"},
           {"electricity-maps",
            maps,
            {R"({"error":"Token unauthorized for zoneKey=DE"})", 403},
            "zoneKey"},
           {"electricity-maps", maps, {"", 429}, "429"},
           {"electricity-maps",
            maps,
            {R"({"data":[{"datetime":"s3cret-t0ken","carbonIntensity":1}]})"},
            "its answer"},
           {"watttime", watt, {"ada:s3cret-t0ken is wrong", 401}, "logging in"},
           {"watttime", watt, {"Forbidden", 403}, "403"},
           {"open-meteo",
            place,
            {R"({"error":true,"reason":"apikey=s3cret-t0ken is invalid"})", 400},
            "is invalid"},
           {"open-meteo",
            place,
            {R"({"error":true,"reason":"Minutely limit exceeded"})", 429},
            "Minutely"}}) {
    SCOPED_TRACE(each.name + ": " + each.reply.body);
    std::filesystem::remove_all(books.path("cache"));
    refuse(each.reply);
    configure(each.name == "open-meteo" ? "weather" : "grid", each.name, each.more,
              "site = \"germany\"");
    const Finished done = books.run({"jobs", "1"});
    EXPECT_EQ(done.status, 0);
    EXPECT_THAT(done.err, AllOf(HasSubstr(each.said),
                                HasSubstr(each.name == "watttime" ? "nothing stands in"
                                                                  : "typical profile is used")));
    std::string all = done.out + done.err;
    for (const auto& file : std::filesystem::directory_iterator(books.path("cache")))
      all += contents_of(file.path());
    EXPECT_THAT(all, Not(HasSubstr(api_secret)));
  }
}

TEST_F(Providers, AFailureIsToldEvenWithNothingToFallBackOn) {
  refuse({"", 401});
  configure("grid", "electricity-maps", "zone = \"DE\"");
  books.import_text(sacct_header + sacct_line(1, "ada", "00:00", "01:00", 1));
  EXPECT_THAT(books.run({"report"}).err, HasSubstr("it answered 401"));
}

TEST_F(Providers, NothingCallsOutUnasked) {
  // Any call to another host would come to the server, as its proxy.
  const Words proxy{"https_proxy=" + server.url(), "http_proxy=" + server.url(),
                    "no_proxy=", "NO_PROXY="};
  books.import_text(sacct_header + sacct_line(1, "ada", "00:00", "01:00", 1));
  refuse({"", 500});
  EXPECT_EQ(books.run({"report", "--site", "great-britain"}, proxy).status, 0);
  configure("grid", "uk-carbon-intensity");
  books.prolog("2", "0");
  books.epilog("2");
  EXPECT_EQ(books.run(Words{"jobs", "1"} + flat_site).status, 0);
  EXPECT_THAT(server.requests(), IsEmpty());
}

TEST_F(Providers, APeriodIsNotClosedOnWhatStandsInForAProvider) {
  const Words close{"report", "--period", "2024-07-07", "--close", "--force"};
  server.play([](const Asked&) { return Reply{"{}", 503}; });
  configure("grid", "uk-carbon-intensity");
  EXPECT_THAT(books.run(close).err, HasSubstr("a provider did not answer"));
  EXPECT_EQ(books.run({"report", "--period", "2024-07-07", "--json"}).json()["closed"], false);
  EXPECT_EQ(books.run(close + flat_site).status, 0);
}

TEST_F(Providers, AJobLongerThanTheProvidersForecastIsMarkedPastItsEnd) {
  configure("grid", "uk-carbon-intensity");
  const JsonInput answer = run(when({"--duration", "60h", "--json"})).json();
  EXPECT_NEAR(answer["baseline"]["forecast_grid_share"], 12 / 60.0, 0.02);
  EXPECT_THAT(answer.dump(),
              AllOf(HasSubstr("The grid is forecast from"), HasSubstr("its typical profile")));
}

TEST(Planning, ABestStartInTheLastSlotSaysThatTheWindowCutTheSearch) {
  const TempDir folder;
  const std::string grid = folder.write(
      "grid.csv",
      "time,g/kWh\n2024-01-01T00:00Z,400\n2024-01-01T01:00Z,300\n2024-01-01T02:00Z,100\n");
  const JsonInput answer =
      joulepod({"when", "--duration", "1h", "--power", "1kW", "--grid", grid, "--earliest",
                "2024-01-01T00:00Z", "--deadline", "2024-01-01T03:00Z", "--json"})
          .json();
  EXPECT_EQ(answer["recommended"]["start"], "2024-01-01T02:00:00Z");
  EXPECT_THAT(answer.dump(), HasSubstr("cut the search short"));
}

}  // namespace joulepod::test
