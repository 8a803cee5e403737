#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

/// Runs random jobs. Each hook is killed at its first step, then its second, and so on, where a
/// step is an NVML call or a sync or rename; after each kill one of the three ways to recover runs.
void kill_at_every_step(const std::string& model, const std::string& driver, unsigned seed) {
  const FakeNode node(model, 2, driver);
  node.change(0, [](fake::Board& board) { board.limit -= 50 * units::W; });
  node.change(1, [](fake::Board& board) {
    board.requested = nvml::Mask::of(board.native ? NativeIds{5} : NativeIds{});
  });
  const auto setting = [&](int gpu) {
    const fake::Board board = node.board(gpu);
    return std::tuple{board.limit / units::W, board.requested.ids(), board.lock.has_value()};
  };
  const std::array baselines{setting(0), setting(1)};
  const Words preloaded{"LD_PRELOAD=" + node.path("libnvidia-ml.so.1"),
                        "ASAN_OPTIONS=verify_asan_link_order=0"};
  const std::array profiles{"max-q-training", "max-q-inference", "max-p-training"};
  std::mt19937 random(seed);
  int last_job = 800'000;
  double joules = 0;
  node.run({"profile", "clear"});

  for (const bool in_prolog : {true, false}) {
    for (int step = 1, steps_left = 0; steps_left == 0; ++step) {
      const std::string job = std::to_string(++last_job);
      const std::string gpus = std::array{"0", "1", "0,1"}[random() % 3];
      const auto hook = [&](bool is_victim, const std::function<Finished(const Words&)>& call) {
        const double used = static_cast<double>(random() % 100'000) / 1000;
        node.use_joules(static_cast<int>(random() % 2), used);
        joules += used;
        if (is_victim) node.machine()->steps_to_kill = step;
        EXPECT_EQ(call(is_victim ? preloaded : Words{}).status, 0);
        if (is_victim) steps_left = std::exchange(node.machine()->steps_to_kill, 0);
      };
      // An earlier job with no epilog makes the prolog go from one profile straight to another.
      if (random() % 2 == 0) node.prolog(std::to_string(++last_job), gpus, profiles[random() % 3]);
      hook(in_prolog, [&](const Words& more) {
        return node.prolog(job, "0,1", profiles[random() % 2], more);
      });
      if (!in_prolog) hook(true, [&](const Words& more) { return node.epilog(job, more); });

      if (random() % 2 == 0) {
        EXPECT_EQ(node.run({"profile", "restore"}).status, 0);
      } else {
        node.prolog(std::to_string(++last_job), "0,1");
        node.epilog(std::to_string(last_job));
      }
      ASSERT_EQ((std::array{setting(0), setting(1)}), baselines)
          << (in_prolog ? "prolog" : "epilog") << " killed at step " << step;
      ASSERT_TRUE(steps_left == 0 || step > 20) << "too few steps were counted";
    }
  }

  // No joule is lost or counted twice.
  node.run({"profile", "clear"});
  const JsonInput total = node.run({"report", "--json"}).json()["total"];
  EXPECT_NEAR(total["gpu_energy_j"], joules, 1e-6);
  EXPECT_NEAR(total["job_energy_kwh"].get<double>() + total["idle_energy_kwh"].get<double>() +
                  total["unattributed_energy_kwh"].get<double>(),
              total["it_energy_kwh"], 1e-12);
}

TEST(Crashes, LeaveNoStraySettingOnEmulatedProfiles) { kill_at_every_step("h100", "fake-nvml", 1); }
TEST(Crashes, LeaveNoStraySettingOnNativeProfiles) { kill_at_every_step("b200", "fake-nvml", 2); }
TEST(Crashes, LeaveNoStraySettingWithTheOlderCalls) {
  kill_at_every_step("b200", "fake-nvml-570", 3);
}

}  // namespace joulepod::test
