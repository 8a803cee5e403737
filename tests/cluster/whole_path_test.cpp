#include "support/slurm_cluster.hpp"

namespace joulepod::test {

TEST(WholePath, SubmitApplyMeasureAndReceiptWithRealMunge) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.config =
                                "[site]\nsite = \"germany\"\n[server]\nurl = "
                                "\"http://127.0.0.1:9584\"\nuser = \"daemon\"\n"
                                "munge_socket = \"../munge.socket\"\nreport_interval = \"200ms\""});
  const FakeNode& first = slurm.node(1);
  const auto as_root = [&](const Words& arguments) { return slurm.run(first.command(arguments)); };
  const auto as_user = [&](const Words& arguments) {
    return slurm.run(first.command_as_nobody(arguments));
  };
  EXPECT_THAT(as_user({"login"}).err, HasSubstr("cannot reach"));

  // The server is not root, and still nobody else can read what agents send it.
  const Process server(slurm.inside() + Words{"setpriv", "--reuid=daemon", "--regid=daemon",
                                              "--clear-groups", first.path("joulepod"), "server",
                                              "--config", first.path("config.toml"), "--state-dir",
                                              slurm.folder() / "server"});
  ASSERT_TRUE(eventually([&] { return contains(server.err(), "is running"); })) << server.err();
  const std::array agents{first.start_agent(slurm.inside()),
                          slurm.node(2).start_agent(slurm.inside())};

  EXPECT_THAT(as_root({"group", "set", "gpu", "--kind", "partition"}).out, HasSubstr("node[1-2]"));
  EXPECT_THAT(as_user({"profile", "set", "max-q-training", "--group", "gpu"}).err,
              HasSubstr("needs the role administrator"));
  EXPECT_THAT(as_root({"profile", "set", "max-q-training", "--group", "gpu", "--wait", "30s"}).out,
              HasSubstr("applied  node[1-2]"));
  EXPECT_EQ(as_user({"login", "--json"}).json()["role"], "user");

  const std::string job =
      slurm.start({"--uid=nobody", "--nodes=2", "--gres=gpu:2", "--power-profile=max-q-inference"});
  for (const int number : {1, 2}) {
    ASSERT_TRUE(eventually([&] { return slurm.node(number).board(1).lock.has_value(); }));
    EXPECT_EQ(slurm.node(number).limits()[2], max_q_h100_watts);
    slurm.node(number).use_joules(1, 500.001);
  }
  slurm.release(job);
  slurm.wait_until_idle();
  EXPECT_THAT(slurm.node(2).limits(), ::testing::Each(max_q_h100_watts));
  EXPECT_TRUE(eventually([&] {
    return contains(as_user({"jobs", job, "--json"}).out, "\"gpu_energy_j\": 1000.002");
  }));
  EXPECT_THAT(
      as_user({"jobs", job}).out,
      AllOf(HasSubstr("max-q-inference"), HasSubstr("node[1-2]"), HasSubstr("Electricity Maps")));

  // An agent's credential must be root's.
  const Process pretender(
      slurm.inside() + Words{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                             first.path("joulepod"), "agent", "--config", first.path("config.toml"),
                             "--state-dir", slurm.folder() / "pretender", "--nvml-library",
                             first.path("libnvidia-ml.copy")});
  EXPECT_TRUE(eventually([&] { return contains(pretender.err(), "must be root's"); }))
      << pretender.err();
}

}  // namespace joulepod::test
