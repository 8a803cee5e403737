// An administrator's slip must not throttle the cluster.

#include <csignal>
#include <filesystem>

#include "base/os/clock.hpp"
#include "server/budgeted_pod.hpp"

namespace joulepod::test {

/// Both nodes are busy, and a limit that is met holds every GPU at 500 W.
class LimitedPod : public BudgetedPod {
 protected:
  LimitedPod() {
    for (const FakeNode& node : nodes) node.prolog("1", all_eight);
    EXPECT_TRUE(has_busy_gpus(16));
    EXPECT_EQ(set({"10kW"}).status, 0);
    EXPECT_TRUE(eventually([&] { return caps(0) + caps(1) == 8000; }));
    writes_before = writes();
  }

  [[nodiscard]] int writes() const { return nodes[0].writes() + nodes[1].writes(); }
  void expect_no_cap_to_change() const {
    pause_for(1.5 * units::s);
    EXPECT_EQ(writes(), writes_before);
    EXPECT_EQ(budget()["limits"][0]["state"], "met");
  }

  int writes_before = 0;
};

TEST_F(LimitedPod, AGroupIsALabelAndNamesThatMatchNoNodeGetTheNearest) {
  const Finished done = server.run({"group", "set", "x", "--nodes", "node[001-032]"});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, AllOf(HasSubstr("node[001-032]"), HasSubstr("that have are node[1-2]")));
  EXPECT_THAT(server.run({"group", "set", "y", "--nodes", "noed1"}).err, HasSubstr("are node1"));
  EXPECT_EQ(server.run({"group", "set", "z", "--nodes", "node1"}).err, "");
  server.run({"profile", "set", "max-q-training", "--nodes", "node001", "--wait", "0s"});
  expect_no_cap_to_change();
  EXPECT_EQ(budget()["limits"][0]["nodes"], 2);

  EXPECT_THAT(server.run({"node", "list"}).out, HasSubstr("never reported, and not counted"));
  const Finished left = server.run({"node", "forget", "node[001-032],noed1", "--json"});
  EXPECT_EQ(left.json()["nodes"].size(), 2);
  EXPECT_EQ(server.run({"group", "list"}).status, 0);
}

TEST_F(LimitedPod, ALimitThatCapsCannotReachChangesNothingUnlessItIsForced) {
  const Finished slip = set({"20W"});
  EXPECT_EQ(slip.status, 1);
  EXPECT_THAT(slip.err, AllOf(HasSubstr("caps reach only 5.20 kW"), HasSubstr("--force")));
  EXPECT_EQ(set({"20W", "--from", "1h", "--for", "1h"}).status, 1);
  const Words administrator = bearer(server.token("adam", "administrator"));
  EXPECT_EQ(
      server.call("PUT", "/api/v1/budget/limits/a", administrator, R"({"limit_w": 20})").status,
      409);
  server.run({"group", "set", "rack", "--nodes", "node1"});
  EXPECT_EQ(set({"5kW", "--group", "rack"}).status, 0);
  EXPECT_THAT(server.run({"group", "set", "rack", "--nodes", "node[1-2]"}).err,
              HasSubstr("--force"));
  EXPECT_THAT(server.run({"node", "reserve", "node[3-30]"}).err, HasSubstr("--force"));
  expect_no_cap_to_change();
  EXPECT_EQ(budget()["limits"][0]["limit_w"], 10'000);

  EXPECT_EQ(set({"20W", "--force"}).status, 1) << "it is set, and not met";
  EXPECT_TRUE(comes_to(0, 0, 200));
}

TEST_F(LimitedPod, TheDrawAndTheSlowdownAreShownBeforeALimitLands) {
  const JsonInput preview = set({"8.4kW", "--dry-run", "--json"}).json()["preview"];
  EXPECT_EQ(preview["it_power_w"], budget()["limits"][0]["it_power_w"]);
  expect_no_cap_to_change();
  const Finished done = set({"8.4kW"});
  EXPECT_THAT(done.err, AllOf(HasSubstr("IT power of its 2 nodes is"), HasSubstr("cap 16 of 16")));
  EXPECT_GT(preview["slowdown"], 0.1);
  EXPECT_EQ(preview["slowdown"], budget()["limits"][0]["slowdown"]);
}

TEST_F(LimitedPod, WattsAreReservedOnPurposeAndANodeThatIsGoneIsForgotten) {
  EXPECT_THAT(server.run({"node", "reserve", "node3", "--power", "1.6kW"}).out,
              HasSubstr("1.60 kW is reserved"));
  EXPECT_TRUE(comes_to(0, 0, 400));
  EXPECT_EQ(server.run({"node", "reserve", "node1"}).status, 2);
  EXPECT_THAT(server.run({"node", "forget", "node2"}).err, HasSubstr("reported just now"));
  EXPECT_THAT(server.run({"node", "forget", "node02"}).err, HasSubstr("are node2"));
  server.run({"node", "forget", "node3"});
  EXPECT_TRUE(comes_to(0, 0, 500));

  agents[1]->stop(SIGKILL);
  for (const bool forgets : {true, false}) {
    server.stop(SIGKILL);
    server.start();
    if (forgets) {
      EXPECT_EQ(server.run({"node", "forget", "node2"}).status, 0);
    }
    EXPECT_EQ(server.ask("GET", "/api/v1/nodes")["nodes"].size(), 1);
  }
  EXPECT_TRUE(comes_to(0, 0, 700));
}

TEST_F(LimitedPod, ARenamedNodeCountsOnce) {
  agents[1]->stop(SIGTERM);
  server.enrol(nodes[1], "renamed");
  const std::string config = contents_of(nodes[1].path("config.toml"));
  folder.write("node2/config.toml", replace_all(config, "\"node2\"", "\"renamed\""));
  agents[1] = nodes[1].start_agent();
  EXPECT_TRUE(eventually([&] {
    const std::string listed = server.run({"node", "list"}).out;
    return contains(listed, "renamed") && !contains(listed, "node2");
  }));
  EXPECT_TRUE(eventually([&] { return caps(0) == 4000 && caps(1) == 4000; }));
}

TEST_F(LimitedPod, ACapThatADeadAgentLeavesIsNamedAndASlipInItsConfigDoesNotKeepIt) {
  agents[1]->stop(SIGKILL);
  server.run({"budget", "remove", "cluster"});
  EXPECT_TRUE(sounds("may still be capped"));
  EXPECT_THAT(nodes[1].run({"doctor"}).out, HasSubstr("--lift-ceiling"));
  server.enrol(nodes[1], "node2", "[slurm]\nfail_on_bad_request = false");
  agents[1] = nodes[1].start_agent();
  EXPECT_TRUE(comes_to(1, 0, 700));
  EXPECT_TRUE(eventually([&] {
    return contains(server.run({"node", "list"}).out, "its config has a mistake");
  }));
}

TEST_F(LimitedPod, ANodeWithNoGpusIsNotTakenForTheHostOfSome) {
  const FakeNode login(folder, "login");
  std::filesystem::remove(login.path("libnvidia-ml.so.1"));
  server.enrol(login, "login");
  const auto agent = login.start_agent();
  EXPECT_TRUE(sounds("set host_power in [meter] there"));
  expect_no_cap_to_change();
  EXPECT_TRUE(budget()["limits"][0]["it_power_w"].is_number());
}

TEST(Slips, BeforeAnyNodeHasReportedALimitMustHaveRoomForOne) {
  const TestServer server("");
  EXPECT_THAT(server.run({"budget", "set", "20W"}).err, HasSubstr("--force"));
  const Finished done = server.run({"budget", "set", "20kW"});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.out, HasSubstr("covers no node"));
}

/// One node of 8 H100 that runs a job, under a server with the default settings.
class DefaultPod : public ::testing::Test {
 protected:
  void start(const std::string& node_config) {
    node.change_all([](fake::Board& board) { board.work = Work::compute_bound; });
    server.enrol(node, "node1", "[agent]\ngrace = \"1h\"\n" + node_config);
    node.prolog("1", all_eight);
    agent = node.start_agent();
    ASSERT_TRUE(
        eventually([&] { return server.ask("GET", "/api/v1/overview")["busy_gpus"] == 8; }));
  }
  [[nodiscard]] JsonInput limit() const { return server.ask("GET", "/api/v1/budget")["limits"][0]; }

  TempDir folder;
  TestServer server{""};
  FakeNode node{folder, "node1"};
  std::unique_ptr<Process> agent;
};

TEST_F(DefaultPod, ANodeWithNoGpusCountsAsItsHostAndOneWithADeadDriverAsAWholeNode) {
  start("");
  ASSERT_EQ(server.run({"budget", "set", "7kW"}).status, 0);
  const int cap = node.limits()[0];
  const FakeNode login(folder, "login");
  std::filesystem::remove(login.path("libnvidia-ml.so.1"));
  server.enrol(login, "login", "[meter]\nhost_power = \"400W\"");
  auto login_agent = login.start_agent();
  EXPECT_TRUE(eventually([&] { return node.limits()[0] == cap - 50; }));
  EXPECT_EQ(server.ask("GET", "/api/v1/nodes/login")["state"], "applied");
  EXPECT_EQ(server.ask("GET", "/api/v1/nodes/login")["it_power_w"], 400);
  EXPECT_TRUE(eventually([&] { return limit()["state"] == "met"; }));

  login_agent->stop(SIGTERM);
  folder.write("login/sys/bus/pci/devices/0000:1b:00.0/vendor", "0x10de\n");
  folder.write("login/sys/bus/pci/devices/0000:1b:00.0/class", "0x030200\n");
  login_agent = login.start_agent();
  EXPECT_TRUE(eventually([&] { return limit()["floor_w"] > 10'000; }));
}

TEST_F(DefaultPod, WattsThatGpusShedAreNotTakenForTheHostsWhileTheBmcLags) {
  node.change_all([](fake::Board& board) { board.work = Work::compute_bound; });
  const double gpus = 8 * node.board(0).point().power / units::W;
  const std::string bmc = folder.write(
      "bmc",
      fmt::format("#!/bin/sh\necho 'Instantaneous power reading: {:.0f} Watts'\n", gpus + 1790));
  start(fmt::format("[meter]\nhost = \"bmc\"\ninterval = \"200ms\"\nbmc_command = [\"{}\"]", bmc));
  ASSERT_EQ(server.run({"budget", "set", "6.6kW"}).status, 0);
  EXPECT_EQ(node.limits()[0], 600);
  ASSERT_EQ(server.run({"budget", "set", "6.5kW"}).status, 0);
  pause_for(2 * units::s);
  EXPECT_EQ(node.limits()[0], 585);
  EXPECT_EQ(limit()["floor_w"], 1800 + 8 * 200);
}

TEST_F(DefaultPod, ASlowBmcOrSqueueDoesNotDelayALowerCapAndAnIdleNodeLetsGoOfTheDriver) {
  // Each hangs for longer than a limit waits. In the end squeue says that the job is gone.
  const std::string stall =
      "#!/bin/sh\ntouch $0.asked\nuntil [ -e ${0%/*}/go ]; do sleep 0.05; done\n";
  const std::string bmc = folder.write("bin/bmc", stall);
  folder.write("bin/squeue", stall);
  server.enrol(node, "node1",
               fmt::format("[agent]\ngrace = \"50ms\"\ninterval = \"50ms\"\n[meter]\nhost = "
                           "\"bmc\"\ninterval = \"50ms\"\nbmc_command = [\"{}\"]",
                           bmc));
  node.prolog("900061", all_eight, "", {"SLURM_CONF=" + folder.write("slurm.conf", "")});
  // A hook exits without shutting NVML down.
  node.machine()->clients = 0;
  agent = node.start_agent({"env", "PATH=" + folder / "bin:/usr/bin:/bin"});
  ASSERT_TRUE(eventually([&] { return file_exists(folder / "bin/squeue.asked"); }));
  for (const char* power : {"6kW", "5.5kW", "5kW"})
    EXPECT_EQ(server.run({"budget", "set", power, "--wait", "2.5s"}).status, 0) << power;

  folder.write("bin/go", "");
  EXPECT_TRUE(eventually([&] { return node.machine()->clients == 0; }));
  EXPECT_LT(node.limits()[0], 700);
}

}  // namespace joulepod::test
