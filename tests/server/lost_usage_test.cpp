// Whatever happens to a node's files or name, the server's ledger has its usage, and has it once.

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/os/clock.hpp"
#include "base/os/users.hpp"
#include "operation/ledger/store.hpp"
#include "server/pod.hpp"

namespace joulepod::test {
namespace {

namespace fs = std::filesystem;

void copy_state(const std::string& from, const std::string& to) {
  fs::remove_all(to);
  fs::create_directories(to);
  for (const char* file : {"/journal.json", "/ledger.sqlite", "/ledger.sqlite-wal"})
    fs::copy_file(from + file, to + file);
}

void wipe(const FakeNode& node) {
  fs::remove_all(node.path("state"));
  fs::remove_all(node.runtime_folder());
}

JsonInput receipt_on(const TestServer& server, const std::string& job) {
  return server.ask("GET", "/api/v1/jobs/" + job)["jobs"].at(0);
}

}  // namespace

TEST_F(Pod, ANodesLedgerThatIsPutBackFromACopyStillReachesTheServer) {
  run_job(0, 1, 100);
  ASSERT_TRUE(ledger_comes_to(100));
  agents[0]->stop(SIGTERM);
  copy_state(nodes[0].path("state"), folder / "copy");
  agents[0] = nodes[0].start_agent();
  for (int job = 2; job <= 4; ++job) run_job(0, job, 10);
  ASSERT_TRUE(ledger_comes_to(130));

  agents[0]->stop(SIGTERM);
  wipe(nodes[0]);
  copy_state(folder / "copy", nodes[0].path("state"));
  nodes[0].reboot();
  // Enough to take the ledger's row ids past the server's cursor.
  for (int job = 5; job < 25; ++job) run_job(0, job, 1000);
  agents[0] = nodes[0].start_agent();
  EXPECT_TRUE(ledger_comes_to(20'130));
}

TEST_F(Pod, AnImagesUsageCountsOnceHoweverManyClonesBootFromIt) {
  for (const auto& agent : agents) agent->stop(SIGTERM);
  run_job(0, 1, 100);
  // This leaves rows in the journal.
  nodes[0].use_joules(7, 20);
  nodes[0].prolog("2", "0");
  for (const std::size_t clone : {1, 2}) {
    wipe(nodes[clone]);
    copy_state(nodes[0].path("state"), nodes[clone].path("state"));
    nodes[clone].reboot();
    run_job(clone, 10 + static_cast<int>(clone), 1000);
  }
  for (std::size_t i = 0; i < 3; ++i) agents[i] = nodes[i].start_agent();
  EXPECT_TRUE(ledger_comes_to(2120));
  EXPECT_EQ(receipt_on(server, "1")["gpus"], 2);
  EXPECT_EQ(receipt_on(server, "12")["nodes"], "node3");
}

TEST_F(Pod, ARenamedNodeSendsWhatItHadNotSent) {
  run_job(0, 1, 100);
  ASSERT_TRUE(ledger_comes_to(100));
  agents[0]->stop(SIGTERM);
  run_job(0, 2, 20);
  nodes[0].prolog("3", "0");
  nodes[0].use_joules(0, 3);
  std::ofstream(nodes[0].path("token")) << server.token("gpu1", "agent");
  const std::string config = contents_of(nodes[0].path("config.toml"));
  std::ofstream(nodes[0].path("config.toml")) << replace_all(config, "\"node1\"", "\"gpu1\"");
  agents[0] = nodes[0].start_agent();
  nodes[0].epilog("3");
  EXPECT_TRUE(ledger_comes_to(123));
  EXPECT_TRUE(eventually([&] { return receipt_on(server, "3")["state"] == "ENDED"; }));
  EXPECT_EQ(receipt_on(server, "3")["gpus"], 1);
}

TEST_F(Pod, HooksAndAnAgentThatNameTheNodeDifferentlyLoseNothing) {
  agents[0]->stop(SIGTERM);
  std::ofstream(nodes[0].path("token")) << server.token(short_host_name(), "agent");
  const std::string config = contents_of(nodes[0].path("config.toml"));
  std::ofstream(nodes[0].path("config.toml")) << replace_all(config, "name = \"node1\"", "");
  agents[0] = nodes[0].start_agent();
  const Words slurm{"SLURMD_NODENAME=dgx001", "SLURM_JOB_NODELIST=dgx001"};
  nodes[0].prolog("1", "0", "", slurm);
  nodes[0].use_joules(0, 100);
  ASSERT_TRUE(ledger_comes_to(100));
  nodes[0].use_joules(0, 20);
  nodes[0].epilog("1", slurm);
  EXPECT_TRUE(ledger_comes_to(120));
  // The agent may have sent the last joules before the epilog ran.
  EXPECT_TRUE(eventually([&] { return receipt_on(server, "1")["state"] == "ENDED"; }));
  for (const JsonInput& receipt : {receipt_on(server, "1"), nodes[0].receipt("1", {"--local"})}) {
    EXPECT_EQ(receipt["state"], "ENDED");
    EXPECT_EQ(receipt["gpus"], 1);
    EXPECT_EQ(receipt["unseen_gpu_hours"], 0);
  }
  EXPECT_EQ(server.ask("GET", "/api/v1/report?nodes=dgx001")["total"]["gpu_energy_j"], 120);
}

TEST_F(Pod, AJobOnANodeThatIsReimagedEndsAndIsFilled) {
  const Words both{"SLURM_JOB_NODELIST=node[1-2]"};
  for (const std::size_t node : {0, 1}) nodes[node].prolog("1", "0", "", both);
  nodes[2].prolog("2", "0");
  for (const std::size_t node : {0, 1}) nodes[node].use_joules(0, 500);
  ASSERT_TRUE(ledger_comes_to(1000));
  EXPECT_TRUE(eventually([&] { return contains(server.run({"jobs", "2"}).out, "RUNNING"); }));
  EXPECT_EQ(receipt_on(server, "2")["state"], "RUNNING");
  pause_for(1.5 * units::s);
  for (const std::size_t node : {1, 2}) {
    agents[node]->stop(SIGKILL);
    wipe(nodes[node]);
  }
  agents[2] = nodes[2].start_agent();
  pause_for(3 * units::s);
  nodes[0].epilog("1");

  ASSERT_TRUE(eventually([&] { return receipt_on(server, "1")["state"] == "ENDED"; }));
  const JsonInput receipt = receipt_on(server, "1");
  EXPECT_GT(receipt["unseen_gpu_hours"], 3 / 3600.0);
  EXPECT_NEAR(receipt["gpu_hours"].get<double>() * 3600 / receipt["duration_s"].get<double>(), 2,
              0.3);
  EXPECT_GT(receipt["gpu_energy_j"], 1100);
  EXPECT_THAT(receipt["notes"].dump(), AllOf(HasSubstr("node2"), HasSubstr("not seen")));
  EXPECT_THAT(server.run({"report"}).out, HasSubstr("expected and not seen"));
  EXPECT_TRUE(eventually([&] { return receipt_on(server, "2")["state"] == "ENDED"; }));
  EXPECT_EQ(receipt_on(server, "2")["end_estimated"], true);
}

TEST_F(Pod, ARestoreKeepsWhatOnlyTheReplacedLedgerHad) {
  run_job(0, 1, 100);
  ASSERT_TRUE(ledger_comes_to(100));
  EXPECT_EQ(server.administer({"backup", folder / "backup"}).status, 0);
  run_job(0, 2, 20);
  run_job(1, 3, 3);
  ASSERT_TRUE(ledger_comes_to(123));
  server.run({"report", "--period", "2024-Q1", "--close", "--force"});
  agents[0]->stop(SIGKILL);
  wipe(nodes[0]);
  EXPECT_THAT(server.administer({"restore", folder / "backup"}).err,
              HasSubstr("2024-04-01T00:00:00Z was closed after the backup"));
  agents[0] = nodes[0].start_agent();
  run_job(0, 4, 1000);
  run_job(1, 5, 1000);
  EXPECT_TRUE(ledger_comes_to(2123));
}

TEST_F(Pod, AClosedPeriodKeepsTheGroupsThatItWasFiledWith) {
  const std::string history = folder.write(
      "sacct.txt",
      "JobID|User|State|Start|End|NodeList|AllocTRES\n"
      "1|ann|COMPLETED|2024-03-01T00:00:00|2024-03-01T04:00:00|node1|gres/gpu:h100=8\n"
      "2|ann|COMPLETED|2024-04-02T00:00:00|2024-04-02T01:00:00|node1|gres/gpu:h100=8\n");
  ASSERT_EQ(joulepod({"import", history, "--timezone", "UTC", "--ledger",
                      server.state_dir() + "/ledger.sqlite"})
                .status,
            0);
  const auto gpu_hours = [&](const Words& more) {
    std::map<std::string, double> by_group;
    const JsonInput report =
        server.run(Words{"report", "--period", "2024", "--by", "group", "--json"} + more).json();
    for (const JsonInput& row : report["groups"]) by_group[row["name"]] = row["gpu_hours"];
    return by_group;
  };
  server.run({"group", "set", "old", "--kind", "rack", "--nodes", "node[1-2]"});
  server.run({"report", "--period", "2024-Q1", "--close", "--force"});
  server.run({"group", "remove", "old"});
  server.run({"group", "set", "new", "--kind", "rack", "--nodes", "node[1-2]"});
  server.run({"group", "set", "alone", "--nodes", "node1"});
  using Hours = std::map<std::string, double>;
  EXPECT_EQ(gpu_hours({}), (Hours{{"old", 32}, {"alone", 8}}));
  EXPECT_EQ(gpu_hours({"--group-kind", "rack"}), (Hours{{"old", 32}, {"new", 8}}));
  server.run({"report", "--period", "2024-Q1", "--reopen"});
  EXPECT_EQ(gpu_hours({}), (Hours{{"alone", 40}}));
}

TEST_F(Pod, APeriodIsClosedAndReopenedOnTheServerWithBothAudited) {
  const Words quarter{"report", "--period", "2024-Q1", "--json"};
  const auto last_action = [&] {
    return server.ask("GET", "/api/v1/audit")["entries"][0]["action"];
  };
  EXPECT_THAT(server.run(quarter + Words{"--close"}).err, HasSubstr("no usage"));
  EXPECT_EQ(server.run(quarter + Words{"--close", "--force"}).json()["closed"], true);
  EXPECT_EQ(last_action(), "close period");
  EXPECT_THAT(server.run(quarter + Words{"--reopen"}, server.token("vic", "viewer")).err,
              HasSubstr("administrator"));
  const JsonInput report = server.run(quarter + Words{"--reopen", "--reason", "a slip"}).json();
  EXPECT_EQ(report["closed"], false);
  EXPECT_EQ(report["reopenings"][0]["reason"], "a slip");
  EXPECT_EQ(last_action(), "reopen period");
}

TEST(Retention, ANodePrunesOnlyWhatTheServerHasAndTheServerKeepsItsSums) {
  TestServer server("report_interval = \"200ms\"\nretention = \"30d\"");
  const FakeNode node;
  server.enrol(node, "node1");
  const std::string path = ledger_file_in(node.path("state"));
  UsageBatch old{.node = "node1"};
  for (int hour = 0; hour < 100; ++hour) {
    const Instant begin = at("2024-07-01T00:00Z") + hour * units::h;
    old.rows.push_back({.kind = {.gpu_method = Method::counter},
                        .period = {begin, begin + units::h},
                        .amounts = {.gpu_mj = 1000},
                        .stream = 5,
                        .sequence = hour});
  }
  must(must(open_ledger_file(path, LedgerStore::Access::write))->add_usage({&old, 1}));
  const auto rows_in = [](const std::string& file) {
    const Ledger ledger = must(open_ledger_file(file, LedgerStore::Access::read));
    const UsagePage page = must(ledger->usage_after({}, 1000, LedgerStore::Nodes::all));
    return page.batches.empty() ? 0 : page.batches[0].rows.size();
  };
  const auto joules = [&] {
    return server.ask("GET", "/api/v1/report?period=2024")["total"]["gpu_energy_j"];
  };

  server.stop(SIGTERM);
  const auto agent = node.start_agent();
  ASSERT_TRUE(eventually([&] { return contains(agent->err(), "no contact"); }));
  EXPECT_EQ(rows_in(path), 100);
  server.start();
  EXPECT_TRUE(eventually([&] { return rows_in(path) < 5; }));
  EXPECT_EQ(joules(), 100);

  server.stop(SIGTERM);
  server.start();
  EXPECT_TRUE(eventually([&] { return rows_in(ledger_file_in(server.state_dir())) < 5; }));
  EXPECT_EQ(joules(), 100);
}

}  // namespace joulepod::test
