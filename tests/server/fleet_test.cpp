#include <csignal>
#include <filesystem>

#include "server/pod.hpp"

namespace joulepod::test {

using ::testing::Each;

TEST_F(Pod, AChangeReportsEachNodeAsAppliedPendingOrFailed) {
  server.run({"group", "set", "rack1", "--kind", "rack", "--nodes", "node[1-3]"});
  EXPECT_THAT(server.run({"profile", "set", "max-q-training", "--group", "rack1", "--dry-run"}).out,
              HasSubstr("Nothing is changed"));
  EXPECT_EQ(nodes[0].writes(), 0);
  nodes[1].inject("SetPowerManagementLimit", nvml::no_permission);
  agents[2]->stop(SIGKILL);
  EXPECT_THAT(
      states_after({"profile", "set", "max-q-training", "--group", "rack1", "--wait", "3s"}),
      ElementsAre("applied", "failed", "pending"));
  EXPECT_THAT(states_after({"profile", "status", "--group", "rack1"}),
              ElementsAre("applied", "failed", ::testing::AnyOf("stale", "silent")));
  EXPECT_TRUE(server.ask("GET", "/api/v1/nodes/node3")["gpu_power_w"].is_null());

  nodes[1].inject("", 0);
  agents[2] = nodes[2].start_agent();
  EXPECT_TRUE(eventually([&] { return first_limits() == std::vector(3, max_q_h100_watts); }));
  EXPECT_EQ(server.run({"profile", "set", "max-q-training", "--nodes", "node[1-4]"}).status, 2);
}

TEST_F(Pod, AMisspeltDryRunIsRefusedAndARestoredNodeIsNotHealthy) {
  EXPECT_THROW(server.ask("POST", "/api/v1/changes",
                          R"({"nodes": "node1", "profile": "max-q-training", "dryrun": true})"),
               std::runtime_error);
  EXPECT_EQ(server.ask("GET", "/api/v1/nodes/node1")["profile"], nullptr);
  server.run({"profile", "set", "max-q-training", "--nodes", "node1"});
  nodes[0].run({"profile", "restore"});
  EXPECT_TRUE(
      eventually([&] { return server.ask("GET", "/api/v1/nodes/node1")["state"] == "failed"; }));
}

TEST_F(Pod, ANodeBeatsItsGroupAJobBeatsBothAndALockBeatsAll) {
  server.run({"group", "set", "all", "--nodes", "node[1-3]"});
  server.run({"profile", "set", "max-q-training", "--group", "all"});
  server.run({"profile", "set", "default", "--nodes", "node2"});
  nodes[2].prolog("1", "0", "max-p-training");
  EXPECT_THAT(first_limits(), ElementsAre(max_q_h100_watts, 700, 700));
  const int lock =
      server.run({"profile", "set", "max-q-training", "--group", "all", "--lock", "--json"})
          .json()["id"];
  EXPECT_THAT(first_limits(), Each(max_q_h100_watts));

  const JsonInput entry = server.ask("GET", "/api/v1/audit")["entries"][0];
  EXPECT_THAT(entry["who"].get<std::string>(), HasSubstr("ada"));
  EXPECT_EQ(entry["before"]["group all"]["locked"], false);
  EXPECT_EQ(entry["after"]["group all"]["locked"], true);
  server.ask("POST", fmt::format("/api/v1/changes/{}/undo", lock), "{}");
  EXPECT_TRUE(eventually([&] {
    return first_limits() == std::vector{max_q_h100_watts, 700, 700};
  }));
  server.run({"profile", "set", "max-q-inference", "--group", "all"});
  EXPECT_THROW(server.ask("POST", fmt::format("/api/v1/changes/{}/undo", lock), "{}"),
               std::runtime_error);
}

TEST_F(Pod, WithTheServerDownNodesKeepTheirPolicyAndUsageWaits) {
  server.run({"group", "set", "pair", "--nodes", "node[1-2]"});
  server.run({"profile", "set", "max-q-training", "--group", "pair"});
  server.stop(SIGKILL);
  agents[0]->stop(SIGKILL);
  nodes[0].reboot();
  agents[0] = nodes[0].start_agent();
  run_job(0, 1, 12.345);
  run_job(2, 2, 1);
  EXPECT_THAT(nodes[0].limits(), Each(max_q_h100_watts));
  server.start();
  EXPECT_TRUE(ledger_comes_to(13.345));
  const JsonInput groups = server.run({"report", "--by", "group", "--json"}).json()["groups"];
  EXPECT_EQ(groups[groups[0]["name"] == "pair" ? 0 : 1]["gpu_energy_j"], 12.345);
  EXPECT_THAT(server.run({"jobs", "1"}).out, HasSubstr("max-q-training"));
}

TEST_F(Pod, RandomKillsLoseAndDoubleNoJoule) {
  std::mt19937 random(5);
  double joules = 0;
  constexpr int jobs = 60;
  for (int id = 1; id <= jobs; ++id) {
    const std::size_t node = random() % nodes.size();
    const double used = static_cast<double>(random() % 1'000'000) / 1000;
    run_job(node, id, used);
    joules += used;
    ::usleep(random() % 250'000);
    if (random() % 4 == 0) {
      server.stop(SIGKILL);
      server.start();
    } else if (random() % 2 == 0) {
      agents[node]->stop(SIGKILL);
      agents[node] = nodes[node].start_agent();
    }
  }
  EXPECT_TRUE(ledger_comes_to(joules));
  EXPECT_EQ(server.ask("GET", "/api/v1/report")["total"]["jobs"], jobs);
}

TEST_F(Pod, ThePlannerUsesTheClusterThatReports) {
  const JsonInput plan =
      server.ask("POST", "/api/v1/plan",
                 R"({"model": "llama3-8b", "tokens": "1B", "seq_len": 8192, "global_batch": "96",
      "precision": "bf16", "gpus_min": "8", "gpus_max": "24", "deadline": "2d"})");
  EXPECT_EQ(plan["cluster"]["name"], "dgx-h100:3");
  EXPECT_GT(plan["recommended"]["carbon_kg"], 0);
}

TEST_F(Pod, MetricsAndAlertRulesPassPromtool) {
  NEEDS_PROGRAM("promtool");
  agents[0]->stop(SIGTERM);
  const Process agent(nodes[0].command({"agent", "--listen", "127.0.0.1:0"}));
  ASSERT_TRUE(eventually([&] { return contains(agent.err(), "metrics at"); }));
  const std::string said = agent.err().substr(agent.err().find("http://"));
  std::string all;
  for (const std::string& url : {server.url(), said.substr(0, said.find('\n'))}) {
    const std::string text = must(HttpClient().call({url + "/metrics"})).body;
    const Finished checked =
        run({"sh", "-c", "promtool check metrics <\"$0\"", folder.write("metrics", text)});
    EXPECT_EQ(checked.status, 0) << checked.err;
    all += text;
  }
  const Finished rules =
      run({"promtool", "test", "rules", in_source("packaging/prometheus/alerts_test.yml")});
  EXPECT_EQ(rules.status, 0) << rules.out << rules.err;
  for (const char* file : {"packaging/prometheus/alerts.yml", "packaging/grafana/joulepod.json"}) {
    const std::string text = contents_of(in_source(file));
    for (std::size_t at = text.find("joulepod_"); at != std::string::npos;
         at = text.find("joulepod_", at + 1)) {
      const std::string name =
          text.substr(at, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at) - at);
      EXPECT_TRUE(contains(all, "# TYPE " + name + ' ')) << file << " names " << name;
    }
  }
}

TEST(JobMapping, ListsTheJobsOnEachGpuForDcgmExporter) {
  const FakeNode node;
  node.configure("[slurm]\ndcgm_job_mapping_dir = \"mapping\"");
  node.prolog("7", "1,2", "", {"SLURM_SHARDS_ON_NODE=1"});
  node.prolog("8", "2", "", {"SLURM_SHARDS_ON_NODE=1"});
  EXPECT_EQ(contents_of(node.path("mapping/2")), "7\n8\n");
  node.epilog("7");
  EXPECT_EQ(contents_of(node.path("mapping/2")), "8\n");
  EXPECT_FALSE(file_exists(node.path("mapping/1")));
}

}  // namespace joulepod::test
