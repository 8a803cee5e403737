#include "base/os/http_client.hpp"
#include "inputs/site/meter_file.hpp"
#include "support/files.hpp"
#include "support/scripted_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(MeterQuery, ARealServersSeriesBecomeIntervalsAcrossChunks) {
  NEEDS_PROGRAM("prometheus");
  NEEDS_PROGRAM("promtool");
  // Two hours from the start of July. Nothing is scraped of one PDU from 00:30 to 01:00.
  std::string samples;
  const auto add = [&](std::string_view series, const std::function<double(int)>& value_at) {
    for (int minute = 0; minute < 120; ++minute) {
      if (value_at(minute) >= 0)
        samples += fmt::format("{} {} {}\n", series, value_at(minute), 1719792000 + 60 * minute);
    }
  };
  add("pdu_watts{pdu=\"a/1\"}", [](int) { return 4000; });
  add("pdu_watts{pdu=\"b\"}", [](int minute) { return minute > 30 && minute < 60 ? -1 : 2000; });
  add("hall_joules_total",
      [](int minute) { return 6e5 * (minute < 50 ? 700 + minute : minute - 50); });
  const TempDir files;
  const Finished filled = run({"promtool", "tsdb", "create-blocks-from", "openmetrics",
                               files.write("samples", samples + "# EOF\n"), files / "tsdb"});
  ASSERT_EQ(filled.status, 0) << filled.err;
  const std::string address = "127.0.0.1:" + std::to_string(ScriptedServer({}).port());
  const Process server({"prometheus", "--config.file=" + files.write("prometheus.yml", ""),
                        "--storage.tsdb.path=" + files / "tsdb",
                        "--storage.tsdb.retention.time=100y", "--web.listen-address=" + address});
  const std::string url = "http://" + address;
  ASSERT_TRUE(eventually(
      [&] { return HttpClient().call({url + "/-/ready"}).value_or(HttpAnswer{}).status == 200; },
      60));

  Warnings warnings;
  // A chunk is a day of minutes, so the first ends at 01:10.
  const Period period{at("2024-06-30T01:10Z"), at("2024-07-01T01:59Z")};
  const auto fetch = [&](const std::string& query) {
    return fetch_meter({.url = url, .query = query}, period, {}, warnings);
  };
  const MeterReadings one = must(fetch("sum(pdu_watts{pdu=\"a/1\"})"));
  EXPECT_EQ(one.covered(), 119 * units::min);
  EXPECT_DOUBLE_EQ(one.energy() / one.covered() / units::W, 4000);

  const MeterReadings both = must(fetch("pdu_watts"));
  EXPECT_DOUBLE_EQ(both.energy() / both.covered() / units::W, 6000);
  ASSERT_EQ(both.gaps().size(), 1);
  EXPECT_EQ(both.gaps()[0].end, at("2024-07-01T01:00Z"));

  const MeterReadings counted = must(fetch("hall_joules_total"));
  EXPECT_EQ(counted.resets, 1);
  EXPECT_DOUBLE_EQ(counted.energy() / units::J, 118 * 6e5);

  EXPECT_THAT(must(fetch("absent_watts")).intervals, IsEmpty());
  EXPECT_THAT(warnings.back(), HasSubstr("no readings"));
  EXPECT_THAT(error_of(fetch("sum(pdu_watts) / 1000")), HasSubstr("--unit"));
  EXPECT_THAT(error_of(fetch("sum(")), HasSubstr("parse error"));
}

TEST(MeterQuery, TooManyStepsAreRefusedBeforeAnyCall) {
  Warnings warnings;
  const ScriptedServer server([](const ScriptedServer::Request&) {
    return ScriptedServer::Answer{"Not found", 404};
  });
  const MeterQuery query{.url = server.url(), .query = "pdu_watts", .step = units::s};
  const Period year{at("2024-01-01T00:00Z"), at("2025-01-01T00:00Z")};
  EXPECT_THAT(error_of(fetch_meter(query, year, {}, warnings)), HasSubstr("a longer step"));
}

}  // namespace joulepod::test
