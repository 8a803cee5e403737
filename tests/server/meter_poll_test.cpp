#include "support/scripted_server.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

double seconds_in(const std::string& time) {
  return contains(time, "T") ? at(time).since_epoch / units::s : std::stod(time);
}

/// The query is the power in watts, and there is a day of it.
ScriptedServer::Answer steady_power(const ScriptedServer::Request& asked) {
  const auto end = std::llround(seconds_in(asked.parameter("end")));
  const auto start = std::max(std::llround(seconds_in(asked.parameter("start"))), end - 86'400);
  std::vector<std::string> values;
  for (auto t = start; t <= end; t += 300)
    values.push_back(fmt::format("[{},\"{}\"]", t, asked.parameter("query")));
  return {R"({"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[)" +
          join(values, ",") + "]}]}}"};
}

}  // namespace

TEST(MeterPolling, TheServerSaysWhatFailsAndThenCatchesUp) {
  ScriptedServer prometheus([](const ScriptedServer::Request& /*asked*/) {
    return ScriptedServer::Answer{"down", 400};
  });
  const auto table = [&](const char* name, const char* level, const char* watts) {
    return fmt::format(
        "[accounting.meters.{}]\nmeter = \"{}\"\nurl = \"{}\"\nquery = \"{}\"\nunit = \"W\"\nstep "
        "= \"5min\"\nevery = \"1s\"\n",
        name, level, prometheus.url(), watts);
  };
  const TestServer server(table("mains", "facility", "13000") + table("ups", "it", "10000"));
  const auto problems = [&] { return server.ask("GET", "/api/v1/overview").dump(); };
  ASSERT_TRUE(eventually([&] { return contains(problems(), "mains"); }, 20)) << problems();

  prometheus.play(steady_power);
  const std::size_t failed = prometheus.requests().size();
  ASSERT_TRUE(eventually([&] { return prometheus.requests().size() > failed + 4; }, 20));
  const JsonInput meter = server.ask("GET", "/api/v1/report?from=5h&to=1h")["meter"];
  EXPECT_NEAR(meter["it_energy_kwh"], 40, 1e-6);
  EXPECT_NEAR(meter["pue"], 1.3, 1e-6);
  EXPECT_THAT(problems(), Not(HasSubstr("mains")));
  EXPECT_THAT(server.run({"report", "--from", "5h", "--balance"}).out,
              HasSubstr("unexplained_it_kwh"));
}

}  // namespace joulepod::test
