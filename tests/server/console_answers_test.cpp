// What the console's tables, charts and downloads need of the server.

#include <chrono>
#include <filesystem>

#include "support/made_up_fabric.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

/// Each of ada's four jobs draws 5 kW for the whole of one day, from 2 to 5 July 2024. The first
/// has one node and the others two. Bo's runs beside the first.
void import_four_days(const TestServer& server) {
  std::string jobs = "JobID|User|Start|End|NodeList|AllocTRES|ConsumedEnergyRaw\n";
  for (int job = 1; job <= 4; ++job) {
    jobs += fmt::format("{}|ada|2024-07-0{}T06:00:00|2024-07-0{}T06:00:00|{}|432000000\n", job,
                        job + 1, job + 2, job == 1 ? "n1|gres/gpu=8" : "n[1,3]|gres/gpu=16");
  }
  jobs += "5|bo|2024-07-02T06:00:00|2024-07-03T06:00:00|n2|gres/gpu=8|432000000\n";
  const TempDir folder;
  const FakeNode head;
  ASSERT_EQ(head.run({"import", folder.write("sacct.txt", jobs), "--timezone", "UTC", "--ledger",
                      server.state_dir() + "/ledger.sqlite"})
                .status,
            0);
}

}  // namespace

TEST(ConsoleAnswers, AJobListsTotalAndOrderAreOfAllItsPages) {
  const TestServer server;
  import_four_days(server);
  const JsonInput list =
      server.ask("GET", "/api/v1/jobs?user=ada&limit=1&total=true&sort=gpus:asc");
  EXPECT_EQ(list["jobs"].size(), 1);
  EXPECT_EQ(list["jobs"][0]["job_id"], "1");
  EXPECT_EQ(list["total"]["jobs"], 4);
  EXPECT_NEAR(list["total"]["it_energy_kwh"].get<double>(), 480, 0.01);
  EXPECT_EQ(server.ask("GET", "/api/v1/jobs?limit=1&sort=start")["jobs"][0]["job_id"], "4");
  EXPECT_FALSE(server.ask("GET", "/api/v1/jobs?limit=1").contains("total"));
  const HttpAnswer own =
      server.call("GET", "/api/v1/jobs?total=true", bearer(server.token("bo", "user")));
  EXPECT_EQ(JsonInput::parse(own.body)["total"]["jobs"], 1);
}

TEST(ConsoleAnswers, AYearsChartBeginsAndEndsWithWhatTheLedgerCovers) {
  const TestServer server;
  import_four_days(server);
  const JsonInput report = server.ask("GET", "/api/v1/report?period=2024&user=ada");
  Words stretches;
  for (const JsonInput& each : report["timeline"]) {
    if (each["it_energy_kwh"].is_null()) continue;
    stretches.push_back(fmt::format("{} {} {:.0f}", json_text(each["start"]),
                                    json_text(each["end"]), each["it_energy_kwh"].get<double>()));
  }
  // 5 kW for 42 and for 54 hours; the chart's weeks begin on Thursdays.
  EXPECT_THAT(stretches, ElementsAre("2024-07-02T06:00:00Z 2024-07-04T00:00:00Z 210",
                                     "2024-07-04T00:00:00Z 2024-07-06T06:00:00Z 270"));
}

TEST(ConsoleAnswers, ADownloadIsNamedForWhatItHolds) {
  const TestServer server;
  import_four_days(server);
  const Words viewer = bearer(server.token("vi", "viewer"));
  const auto file_of = [&](const std::string& target) {
    return server.call("GET", "/api/v1/" + target, viewer).header("content-disposition");
  };
  EXPECT_EQ(file_of("report?format=csv&period=2024-Q3&by=account,month"),
            "attachment; filename=\"report_2024-Q3_by-account-month.csv\"");
  EXPECT_THAT(file_of("report?format=audit&from=2024-07-02T06:00:00Z&to=2024-07-04"),
              HasSubstr("\"usage-rows_from-2024-07-02T060000Z_to-2024-07-04.csv\""));
  EXPECT_THAT(file_of("jobs/3?format=csv"), HasSubstr("\"jobs_3.csv\""));
  EXPECT_THAT(file_of("waste?format=html&from=7d"), HasSubstr("\"waste_from-7d_at-2"));
  EXPECT_THAT(file_of("jobs?format=csv&period=2024&user=a%22%0D%0A%2Fb"),
              HasSubstr("\"jobs_2024_user-a----b.csv\""));
}

TEST(ConsoleAnswers, EachFileOfTheFabricHasItsOwnDate) {
  const TestServer server;
  const std::string folder = server.ask("GET", "/api/v1/fabric")["folder"];
  std::filesystem::create_directory(folder);
  const std::string dump = folder + "/dump.txt";
  must(write_text_file(dump, MadeUpFabric(FabricShape{}).ibnetdiscover()));
  must(write_text_file(folder + "/osu.txt", "# OSU MPI Bandwidth Test v7.2\n4194304 6000\n"));
  std::filesystem::last_write_time(dump,
                                   std::filesystem::last_write_time(dump) - std::chrono::days(90));

  const JsonInput check = server.ask("GET", "/api/v1/fabric")["check"];
  EXPECT_EQ(check["files"][0]["name"], "dump.txt");
  EXPECT_LT(json_text(check["files"][0]["written"]), json_text(check["files"][1]["written"]));
  EXPECT_EQ(check["files"][1]["written"], check["written"]);
}

}  // namespace joulepod::test
