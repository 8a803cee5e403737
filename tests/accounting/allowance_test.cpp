#include "operation/allowance/allowance_use.hpp"

#include "accounting/books.hpp"
#include "base/os/clock.hpp"
#include "support/test_server.hpp"

namespace joulepod::test {
namespace {

/// A job of a whole node.
std::string job_of_account(int id, const std::string& account, const std::string& start,
                           const std::string& end) {
  return fmt::format("{}|ann|{}|gpu|COMPLETED|{}|{}|node{}|gres/gpu=8,node=1|train\n", id, account,
                     start, end, id);
}

JsonInput use_of_measure(const JsonInput& answer, const std::string& account,
                         const std::string& measure) {
  for (const JsonInput& use : answer.at("allowances")) {
    if (use["account"] == account && use["measure"] == measure) return use;
  }
  throw std::runtime_error("no such allowance");
}

}  // namespace

TEST(Allowance, ThePaceProjectsTheCoveredTimeOverTheMonth) {
  const Allowance allowance{.account = "lab", .amount = 600, .unit = "kWh"};
  const Period june{at("2024-06-01T00:00Z"), at("2024-07-01T00:00Z")};
  const auto after = [&](double days, std::optional<double> used) {
    const Instant now = june.begin + days * units::day;
    return judge_allowance(allowance, used, {june.begin, now}, june, now);
  };
  EXPECT_EQ(after(10, 100).state, AllowanceState::within);
  EXPECT_EQ(after(10, 300).state, AllowanceState::projected_over);
  EXPECT_DOUBLE_EQ(after(10, 300).projected.value(), 900);
  EXPECT_EQ(after(10, 300).runs_out, at("2024-06-21T00:00Z"));
  EXPECT_EQ(after(29, 550).state, AllowanceState::nearly_used);
  EXPECT_EQ(after(29, 601).state, AllowanceState::exceeded);
  EXPECT_FALSE(after(1, 100).projected);
  EXPECT_FALSE(after(30, 100).projected);
  EXPECT_EQ(after(10, std::nullopt).state, AllowanceState::unknown);
}

TEST(Allowance, UseIsTheReportsInTheSitesMonthAndUnknownIsNeverZero) {
  const Books books;
  books.configure(R"([accounting]
cluster = "dgx-h100:4"
[site]
pue = 1.5
price = "0.2EUR/kWh"
timezone = "Asia/Tokyo"
[allowances.vision]
energy = "10kWh"
carbon = "1t"
cost = "1000 EUR"
[allowances.visoin]
energy = "1MWh"
cost = "$5"
)");
  // Tokyo's July begins at 15:00 UTC, between these two jobs.
  books.import_text(sacct_header +
                    job_of_account(1, "vision", "2024-06-30T10:00:00", "2024-06-30T14:00:00") +
                    job_of_account(2, "vision", "2024-06-30T16:00:00", "2024-06-30T18:00:00"));
  const JsonInput july = books.run({"allowance", "--period", "2024-07", "--json"}).json();
  const double kwh = books.report({"--from", "2024-06-30T15:00Z"})["total"]["facility_energy_kwh"];
  EXPECT_EQ(july["from"], "2024-06-30T15:00:00Z");
  EXPECT_NEAR(use_of_measure(july, "vision", "energy")["used"], kwh, 1e-9);
  EXPECT_EQ(use_of_measure(july, "vision", "energy")["state"], "exceeded");
  EXPECT_EQ(use_of_measure(july, "vision", "energy")["evidence"], "estimated");
  EXPECT_EQ(use_of_measure(july, "vision", "energy")["lower_bound"], true);
  EXPECT_NEAR(use_of_measure(july, "vision", "cost")["used"], 0.2 * kwh, 1e-9);
  EXPECT_EQ(use_of_measure(july, "vision", "carbon")["used"], nullptr);
  EXPECT_EQ(use_of_measure(july, "visoin", "energy")["used"], 0);
  EXPECT_EQ(use_of_measure(july, "visoin", "cost")["state"], "unknown");
  EXPECT_THAT(july["notes"].dump(),
              AllOf(HasSubstr("no grid"), HasSubstr("did you mean"), HasSubstr("one currency")));

  const JsonInput august = books.run({"allowance", "--period", "2024-08", "--json"}).json();
  EXPECT_EQ(use_of_measure(august, "vision", "energy")["used"], nullptr);
  EXPECT_THAT(books.run({"allowance", "--period", "2024-07"}).out, HasSubstr("1 exceeded"));
  EXPECT_THAT(books.run({"allowance", "--period", "2024-Q3"}).err, HasSubstr("for a month"));
  EXPECT_THAT(books.run({"allowance", "--account", "speech"}).err, HasSubstr("has no allowance"));
}

TEST(Allowance, AMistakeInTheConfigNamesItsLineAndStopsNoReport) {
  const Books books;
  for (const auto& [line, remedy] : std::vector<std::pair<std::string, std::string>>{
           {"energy = \"5MW\"", "like 5000kWh"},
           {"energy = 0", "like 5000kWh"},
           {"cost = 100", "like 1200USD"},
           {"cost = \"1,200USD\"", "like 1200USD"},
           {"cost = \"10k EUR\"", "like 1200USD"},
           {"enrgy = \"5MWh\"", "did you mean"},
           {"alert_at = \"80%\"", "sets no allowance"}}) {
    books.configure("[allowances.lab]\n" + line + "\n");
    EXPECT_THAT(books.run({"allowance"}).err, AllOf(HasSubstr("config.toml:"), HasSubstr(remedy)));
  }
  EXPECT_EQ(
      books.import_text(sacct_header + sacct_line(1, "ann", "10:00", "11:00", 1))["jobs_added"], 1);
}

TEST(Allowance, TheServerShowsItInItsRouteAndItsMetrics) {
  TestServer server("[allowances.lab]\nenergy = \"0.001kWh\"\ncost = \"5USD\"\n");
  const auto metrics = [&] { return server.call("GET", "/metrics", {}).body; };
  EXPECT_THAT(metrics(), AllOf(HasSubstr(R"(measure="energy",state="unknown"} 1)"),
                               Not(HasSubstr("allowance_used_ratio"))));
  server.stop(SIGTERM);
  const Instant now = floor_to(wall_clock(), units::s);
  const Books books;
  books.import_text(
      sacct_header + job_of_account(1, "lab", format_rfc3339(now - units::h), format_rfc3339(now)),
      {"--ledger", server.state_dir() + "/ledger.sqlite", "--cluster", "dgx-h100"});
  server.start();
  ASSERT_TRUE(
      eventually([&] { return contains(metrics(), R"(measure="energy",state="exceeded"} 1)"); }));
  EXPECT_THAT(metrics(),
              AllOf(HasSubstr(R"(allowance_used_ratio{account="lab",measure="energy"})"),
                    Not(HasSubstr(R"(allowance_used_ratio{account="lab",measure="cost"})"))));
  const JsonInput answer = server.ask("GET", "/api/v1/allowances?account=lab");
  EXPECT_GT(use_of_measure(answer, "lab", "energy")["used_share"], 1);
  EXPECT_EQ(server.run({"allowance", "--json"}).json()["allowances"], answer["allowances"]);
  EXPECT_THAT(server.run({"allowance"}, server.token("uma", "user")).err, HasSubstr("viewer"));
}

}  // namespace joulepod::test
