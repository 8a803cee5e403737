#include "base/os/clock.hpp"
#include "cluster/served_cluster.hpp"

namespace joulepod::test {
namespace {

std::pair<Power, std::optional<ClockRange>> setting_of(const FakeNode& node, int gpu) {
  const fake::Board board = node.board(gpu);
  return {board.limit, board.lock};
}

}  // namespace

TEST(RealSlurmGovernor, AJobOfTwoNodesGetsOneSettingAndAMeasuredSaving) {
  NEEDS_SLURM();
  const ServedCluster pod({.config = "[governor]\nperiod = \"1s\"\n[meter]\ninterval = \"5s\""},
                          "report_interval = \"1s\"");
  const SlurmCluster& slurm = pod.slurm;
  for (const int number : {1, 2}) {
    slurm.node(number).machine()->frozen = false;
    slurm.node(number).change_all([](fake::Board& board) { board.work = Work::memory_bound; });
  }
  const std::string job =
      slurm.start({"--nodes=2", "--gres=gpu:8", "--power-profile=max-q-auto", "--max-slowdown=5%"});
  int samples = 0;
  int alike = 0;
  std::set<std::pair<Power, Frequency>> seen;
  ASSERT_TRUE(eventually(
      [&] {
        const auto first = setting_of(slurm.node(1), 0);
        ++samples;
        alike += first == setting_of(slurm.node(2), 7) ? 1 : 0;
        seen.emplace(first.first, first.second.value_or(ClockRange{}).high);
        if (samples % 20 != 0) return false;
        const Finished listed = pod.run({"jobs", job, "--json"});
        return listed.status == 0 && listed.json()["jobs"].at(0)["saving"]["energy_share"] > 0.03;
      },
      150))
      << pod.run({"jobs", job}).out << pod.agents[0]->err();
  EXPECT_GT(alike, 0.9 * samples);
  EXPECT_GT(seen.size(), 3);

  ASSERT_EQ(slurm.run(slurm.node(2).command({"profile", "set", "default", "--lock", "--gpus", "7"}))
                .status,
            0);
  EXPECT_TRUE(eventually([&] {
    return setting_of(slurm.node(1), 0) ==
           std::pair(max_q_h100_watts * units::W, std::optional<ClockRange>());
  })) << "a lock on one node stops the experiment on them all";
  slurm.release(job);
  slurm.wait_until_idle();
  EXPECT_EQ(slurm.output_of(job), "");
  ASSERT_TRUE(eventually([&] {
    return pod.run({"savings", "--json"}).json()["total"]["measured"]["it_energy_kwh"] > 0;
  }));
  const JsonInput receipt = pod.run({"jobs", job, "--json"}).json()["jobs"].at(0);
  EXPECT_EQ(receipt["saving"]["basis"], "counters");
  EXPECT_LT(receipt["saving"]["slowdown"], 0.05);
  for (const int number : {1, 2})
    EXPECT_EQ(setting_of(slurm.node(number), 0),
              std::pair(700 * units::W, std::optional<ClockRange>()));
}

TEST(RealSlurmGovernor, AJobFindsItsProgressFile) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1});
  const std::string job =
      slurm.submit({"--gres=gpu:1", "--power-profile=max-q-auto"},
                   R"(echo 12 >"$JOULEPOD_PROGRESS"; cat "$JOULEPOD_PROGRESS")");
  slurm.wait_until_idle();
  EXPECT_EQ(
      slurm.output_of(job),
      "joulepod: max-q-auto is the fixed MAX-Q while no agent is running to watch the job\n12\n");
}

}  // namespace joulepod::test
