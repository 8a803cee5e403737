#include "operation/gpu/nvml_gpu.hpp"
#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(HiddenGpus, AreToldFromLostOnesHoweverNvmlHidesThem) {
  const FakeNode node;
  const std::string library = node.path("libnvidia-ml.so.1");
  for (const char* variable : {fake::refusing_variable, fake::renumbering_variable}) {
    ::setenv(variable, "0,1", 1);
    const GpuSet set = must(open_nvml_gpus(library));
    ::unsetenv(variable);
    EXPECT_TRUE(set.partial) << variable;
    EXPECT_EQ(set.gpus.size(), 2);
    EXPECT_THAT(set.unreachable, IsEmpty());
  }
  node.change(3, [](fake::Board& board) { board.lost = true; });
  const GpuSet set = must(open_nvml_gpus(library));
  EXPECT_FALSE(set.partial);
  EXPECT_THAT(set.unreachable, ElementsAre(HasSubstr("GPU 3")));
}

TEST(HiddenGpus, AHookInTheJobsCgroupGivesTheJobExactlyItsOwn) {
  constexpr int capped = max_q_h100_watts;
  for (const fake::Hiding hiding : {fake::Hiding::refuses, fake::Hiding::renumbers}) {
    for (const std::string gres :
         {"", "AutoDetect=nvml", "AutoDetect=nvidia", "Name=gpu File=/dev/nvidia[0-3]",
          "AutoDetect=nvml\nName=gpu File=/dev/nvidia[0-3]"}) {
      SCOPED_TRACE(fake::only_boards("1,3", hiding) + ' ' + gres);
      const FakeNode node("h100", 4);
      node.configure("[slurm]\nfail_on_error = true");
      const TempDir etc;
      etc.write("gres.conf", gres);
      const Words in_job{"SLURM_CONF=" + etc / "slurm.conf", fake::only_boards("1,3", hiding)};
      const Finished prolog = node.prolog("1", "1,3", "max-q-training", in_job);
      EXPECT_EQ(prolog.status, 0) << prolog.err;
      EXPECT_THAT(node.limits(), ElementsAre(700, capped, 700, capped));
      for (const int gpu : {0, 1, 2, 3}) node.use_joules(gpu, 1 << gpu);
      EXPECT_EQ(node.epilog("1", in_job).status, 0);
      EXPECT_THAT(node.limits(), ::testing::Each(700));
      EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 10);
    }
  }
}

TEST(HiddenGpus, AJobsOwnLostGpuIsStillAFault) {
  const FakeNode node("h100", 4);
  node.change(2, [](fake::Board& board) { board.lost = true; });
  const Finished prolog = node.prolog("1", "2,3", "max-q-training",
                                      {fake::only_boards("2,3", fake::Hiding::renumbers)});
  EXPECT_THAT(prolog.err, HasSubstr("NVML reaches only 1"));
  EXPECT_THAT(node.limits(), ElementsAre(700, 700, 700, max_q_h100_watts));
}

TEST(HiddenGpus, KeepTheirJobsSettingsAndEnergy) {
  const FakeNode node("h100", 2);
  node.run({"profile", "clear"});
  const auto only = [](const char* gpu) {
    return Words{fake::only_boards(gpu, fake::Hiding::renumbers)};
  };
  node.prolog("1", "0", "350W", only("0"));
  node.use_joules(0, 10);
  EXPECT_EQ(node.prolog("2", "1", "", only("1")).err, "");
  node.use_joules(0, 20);
  node.use_joules(1, 5);
  EXPECT_EQ(node.epilog("2", only("1")).err, "");
  EXPECT_THAT(node.limits(), ElementsAre(350, 700));
  node.epilog("1", only("0"));
  EXPECT_EQ(node.limits()[0], 700);
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 30);
  EXPECT_EQ(node.receipt("2")["gpu_energy_j"], 5);
}

}  // namespace joulepod::test
