#include "accounting/books.hpp"
#include "accounting/clockwork_node.hpp"
#include "operation/node/interval_energy.hpp"

namespace joulepod::test {

/// One H100 with a job on it, whose power reading is true.
class MeterFaults : public ::testing::Test {
 protected:
  MeterFaults() {
    node.config.meter.counter_lag = MeterConfig{}.counter_lag;
    board.energy_mj = 9e9;
  }
  void start() { node.start("1", {{ClockworkNode::uuid(0)}}); }
  void run_soundly(Duration span) { node.wait(span, board.point().power); }
  Receipt finish() {
    node.finish("1");
    return node.receipt("1");
  }
  void expect_true_energy(const Receipt& receipt) const {
    EXPECT_NEAR(receipt.tally[Tally::gpu_mj] / 1000,
                board.point().power / units::W * receipt.tally[Tally::gpu_s], 0.01);
  }

  ClockworkNode node{1};
  SimulatedBoard& board = node.boards[0];
};

TEST_F(MeterFaults, ACounterThatJumpsGivesWayToThePower) {
  start();
  run_soundly(2 * units::s);
  board.energy_mj += 4e12;
  const Receipt receipt = finish();
  expect_true_energy(receipt);
  EXPECT_THAT(receipt.gpu_methods, ElementsAre(Method::integrated));
  EXPECT_THAT(receipt.notes, Contains(HasSubstr("jumped")));
  EXPECT_THAT(receipt.notes, Contains(HasSubstr("readings that were left out: 1")));
}

TEST_F(MeterFaults, OneStraySampleSpoilsNothing) {
  start();
  for (const double stray : {4e12, 0.0}) {
    run_soundly(30 * units::s);
    const double truth = std::exchange(board.energy_mj, stray);
    node.sample();
    board.energy_mj = truth;
    run_soundly(30 * units::s);
    node.sample();
  }
  run_soundly(30 * units::s);
  const Receipt receipt = finish();
  expect_true_energy(receipt);
  EXPECT_THAT(receipt.gpu_methods, ElementsAre(Method::counter, Method::integrated));
}

TEST_F(MeterFaults, ACounterThatStandsStillAndCatchesUpCountsOnce) {
  start();
  node.wait(30 * units::s);
  node.sample();
  board.energy_mj += static_cast<double>(to_mj(board.point().power * 30 * units::s));
  run_soundly(30 * units::s);
  const Receipt receipt = finish();
  expect_true_energy(receipt);
  EXPECT_THAT(receipt.notes, Contains(HasSubstr("stood still")));
}

TEST_F(MeterFaults, WithHooksAloneABadCounterIsEstimated) {
  for (const double change : {0.0, 4e12, -1e9}) {
    start();
    node.wait(10 * units::min);
    board.energy_mj += change;
    const Receipt receipt = finish();
    EXPECT_THAT(receipt.gpu_methods, ElementsAre(Method::estimated));
    EXPECT_NEAR(receipt.tally[Tally::gpu_mj] / 600e3, 568, 1);
    run_soundly(units::min);
  }
}

TEST_F(MeterFaults, ANodesPowerThatCannotBeTrueIsLeftOut) {
  node.sysfs.write("class/hwmon/hwmon3/name", "power_meter\n");
  node.sysfs.write("class/hwmon/hwmon3/power1_average", "65535000000\n");
  start();
  run_soundly(30 * units::s);
  const Receipt receipt = finish();
  EXPECT_THAT(receipt.host_methods, ElementsAre(Method::estimated));
  EXPECT_THAT(receipt.notes, Contains(HasSubstr("node's power")));
}

TEST_F(MeterFaults, ARaplCounterThatIsResetOrStandsStillIsLeftOut) {
  const std::string zone = "class/powercap/intel-rapl:0";
  node.sysfs.write(zone + "/name", "package-0");
  node.sysfs.write(zone + "/max_energy_range_uj", "262000000000");
  node.sysfs.write(zone + "/energy_uj", "100000000000");
  start();
  run_soundly(30 * units::s);
  node.sample();
  run_soundly(30 * units::s);
  node.sysfs.write(zone + "/energy_uj", "5");
  EXPECT_THAT(finish().host_methods, ElementsAre(Method::estimated));
}

TEST(ModuleCounter, IsCheckedAgainstThePower) {
  const GpuMark before{.energy_mj = 0, .power = 500 * units::W};
  const auto used = [&](Duration length) {
    const GpuSample now{
        .mark = {.energy_mj = to_mj(600 * units::W * length), .power = before.power},
        .model = model_of(the_catalog(), "NVIDIA GH200 480GB", {})};
    return gpu_energy(before, &now, {.length = length, .busy = true}, {});
  };
  EXPECT_EQ(used(units::min).mj, 500 * 60'000);
  EXPECT_EQ(used(units::min).method, Method::integrated);
  EXPECT_EQ(used(units::h).mj, 500 * 3'600'000);
  EXPECT_EQ(used(units::h).method, Method::estimated);
}

TEST(Hooks, LeaveOutACountersJump) {
  const Books node;
  node.configure("[meter]\ncounter_lag = \"1s\"");
  node.prolog("1", "0");
  node.use_joules(0, 4e9);
  node.epilog("1");
  EXPECT_EQ(node.receipt("1")["gpu_methods"], JsonInput({"integrated"}));
  EXPECT_THAT(node.run({"jobs", "1"}).out, HasSubstr("counter jumped"));
}

}  // namespace joulepod::test
