#include "accounting/books.hpp"
#include "accounting/clockwork_node.hpp"

namespace joulepod::test {
namespace {

const std::vector<Claim> first_board{{ClockworkNode::uuid(0)}};

double joules_of(const Receipt& receipt, Tally::Sum sum) { return receipt.tally[sum] / 1000; }

}  // namespace

TEST(Meter, AJobWithOneOfEightGpusPaysForOne) {
  const Books node;
  node.prolog("1", "3");
  for (int gpu = 0; gpu < 8; ++gpu) node.use_joules(gpu, 1000);
  node.epilog("1");
  const JsonInput receipt = node.receipt("1");
  EXPECT_EQ(receipt["gpu_energy_j"], 1000);
  EXPECT_EQ(receipt["gpu_methods"], JsonInput({"counter"}));
  EXPECT_NEAR(node.report()["total"]["gpu_energy_j"], 8000, 1e-6);
}

TEST(Meter, MigSlicesShareTheirBoardBySize) {
  for (const std::array<int, 7>& sizes : {std::array{1, 1, 1, 1, 1, 1, 1}, {3, 4}}) {
    const Books node;
    node.change(0, [&](fake::Board& board) { board.slices = sizes; });
    const int count = 7 - static_cast<int>(std::ranges::count(sizes, 0));
    for (int i = 0; i < count; ++i) {
      const std::string slice = fake::uuid_of(*node.machine(), 0, i);
      node.prolog(std::to_string(i + 1), "0", "", {"CUDA_VISIBLE_DEVICES=" + slice});
    }
    node.use_joules(0, 280);
    for (int i = 0; i < count; ++i) {
      node.epilog(std::to_string(i + 1));
      const JsonInput receipt = node.receipt(std::to_string(i + 1));
      EXPECT_EQ(receipt["gpu_energy_j"], 40 * sizes.at(i));
      EXPECT_EQ(receipt["gpu_methods"], JsonInput({"share"}));
    }
    EXPECT_NEAR(node.report()["total"]["gpu_energy_j"], 280, 1e-6);
  }
}

TEST(Meter, WithNoCounterPowerIsIntegrated) {
  const Books node;
  node.change_all([](fake::Board& board) { board.has_counter = false; });
  node.prolog("1", "0");
  node.epilog("1");
  const JsonInput receipt = node.receipt("1");
  EXPECT_EQ(receipt["gpu_methods"], JsonInput({"integrated"}));
  EXPECT_GT(receipt["gpu_energy_j"], 0);
}

TEST(Meter, AGpuThatIsLostHasUnknownEnergyAndNotNone) {
  const Books node;
  node.prolog("1", "0");
  node.change(0, [](fake::Board& board) { board.lost = true; });
  node.epilog("1");
  EXPECT_TRUE(node.receipt("1").at("gpu_energy_j").is_null());
  EXPECT_THAT(node.run({"jobs", "1"}).out, HasSubstr("GPU-hours is unknown"));
}

TEST(Meter, ARepeatedEpilogChangesNothing) {
  const Books node;
  node.prolog("1", "0");
  node.use_joules(0, 5);
  node.epilog("1");
  const JsonInput first = node.jobs();
  node.use_joules(0, 7);
  EXPECT_EQ(node.epilog("1").status, 0);
  EXPECT_EQ(node.jobs(), first);
  EXPECT_EQ(first.at(0)["gpu_energy_j"], 5);
}

TEST(Meter, ARequeuedJobHasAReceiptForEachRun) {
  const Books node;
  for (const int restart : {0, 1}) {
    node.prolog("1", "0", "", {"SLURM_JOB_RESTART_COUNT=" + std::to_string(restart)});
    node.use_joules(0, 10 + restart);
    node.epilog("1");
  }
  const JsonInput jobs = node.jobs();
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[0]["gpu_energy_j"], 11);
  EXPECT_EQ(jobs[1]["gpu_energy_j"], 10);
}

TEST(Meter, ACounterResetIsEstimatedAndLabelled) {
  ClockworkNode node(1);
  node.boards[0].energy_mj = 9e9;
  node.start("1", first_board);
  node.wait(100 * units::s);
  node.boards[0].energy_mj = 4e3;
  node.finish("1");
  const Receipt receipt = node.receipt("1");
  EXPECT_THAT(receipt.gpu_methods, ElementsAre(Method::estimated));
  EXPECT_GT(joules_of(receipt, Tally::gpu_mj), 100 * 300);
  EXPECT_LE(joules_of(receipt, Tally::gpu_mj), 100 * 700);
  EXPECT_EQ(receipt.tally[Tally::measured_mj], 0);
}

TEST(Meter, TimeAfterTheDriverComesBackIsNotLost) {
  ClockworkNode node(2);
  node.start("1", first_board);
  node.wait(units::min);
  node.driver_loaded = false;
  node.sample();
  node.wait(units::min);
  node.driver_loaded = true;
  node.finish("1");
  const Tally total = node.report().total.tally;
  EXPECT_NEAR(total[Tally::gpu_s], 240, 1e-6);
  EXPECT_NEAR(total[Tally::unknown_gpu_s], 120, 1e-6);
}

TEST(Meter, AProfileChangeSplitsTheJobsEnergy) {
  ClockworkNode node(1);
  node.start("1", first_board);
  node.wait(units::min, 700 * units::W);
  node.ask("1", "max-q-training");
  node.wait(3 * units::min, 600 * units::W);
  node.finish("1");
  const std::map<std::string, Duration> times{{"default", units::min},
                                              {"max-q-training", 3 * units::min}};
  EXPECT_EQ(node.receipt("1").profiles, times);
  EXPECT_NEAR(node.report({.profile = "max-q-training"}).total.tally[Tally::gpu_mj], 180 * 600e3,
              1e-3);
}

TEST(Meter, AClockStepChangesNeitherEnergyNorDuration) {
  for (const Duration step : {-1 * units::h, units::h}) {
    ClockworkNode node(1);
    node.start("1", first_board);
    node.wait(units::min, 500 * units::W);
    node.moment.wall = node.moment.wall + step;
    node.finish("1");
    const Receipt receipt = node.receipt("1");
    EXPECT_EQ(joules_of(receipt, Tally::gpu_mj), 30'000);
    EXPECT_EQ(receipt.period.value().length(), units::min);
    EXPECT_THAT(receipt.notes, Contains(HasSubstr("clock was stepped")));
  }
}

TEST(Meter, ARebootEndsAJobAndKeepsWhatWasSampled) {
  ClockworkNode node(1);
  node.start("1", first_board);
  node.wait(units::min, 500 * units::W);
  node.sample();
  node.boards[0].reset();
  node.moment = {node.moment.wall + units::h, 10 * units::min, "second boot"};
  node.sample();
  const Receipt receipt = node.receipt("1");
  EXPECT_EQ(joules_of(receipt, Tally::gpu_mj), 30'000);
  EXPECT_EQ(receipt.tally[Tally::unknown_gpu_s], 50 * 60);
  EXPECT_TRUE(receipt.end_estimated);
}

TEST(Meter, CarbonFollowsTheHourInWhichSamplesPutTheEnergy) {
  ClockworkNode node(1);
  node.config.meter.host_power = Power{};
  const Instant start = node.moment.wall;
  node.site.grid->g_per_kwh.recording = {
      {{start, start + units::h, start + 2 * units::h}, {100, 500}}};
  node.start("1", first_board);
  for (int minute = 0; minute < 120; ++minute) {
    node.wait(units::min, (minute < 60 ? 600 : 100) * units::W);
    node.sample();
  }
  node.finish("1");
  EXPECT_NEAR(node.receipt("1").tally[Tally::carbon_kg], 1.2 * (0.6 * 0.1 + 0.1 * 0.5), 1e-9);
}

TEST(Meter, TheAgentStoresBucketsWhileAJobRuns) {
  const Books node;
  node.configure("[meter]\nbucket = \"1s\"\ninterval = \"0.1s\"\n[agent]\ngrace = \"1h\"");
  const auto agent = node.start_agent();
  node.prolog("1", "0");
  for (const int total : {3, 6}) {
    node.use_joules(0, 3);
    ASSERT_TRUE(eventually([&] {
      const JsonInput jobs = node.jobs();
      return !jobs.empty() && jobs[0]["gpu_energy_j"] == total && jobs[0]["state"] == "RUNNING";
    }));
  }
  node.epilog("1");
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 6);
  EXPECT_EQ(node.receipt("1")["state"], "ENDED");
}

TEST(HostPower, IsSharedOutByGpuAndLabelledAsAnEstimate) {
  ClockworkNode node(4);
  node.config.meter.host_power = 2 * units::kW;
  node.start("1", first_board);
  node.wait(10 * units::s, 100 * units::W);
  node.finish("1");
  const Receipt receipt = node.receipt("1");
  EXPECT_EQ(joules_of(receipt, Tally::host_mj), 5000);
  EXPECT_EQ(joules_of(receipt, Tally::measured_mj), 1000);
  EXPECT_THAT(receipt.host_methods, ElementsAre(Method::estimated));
}

TEST(HostPower, FromHwmonIsTheNodesLessItsGpus) {
  ClockworkNode node(2);
  node.sysfs.write("class/hwmon/hwmon3/name", "power_meter\n");
  node.sysfs.write("class/hwmon/hwmon3/device/power1_average", "1500000000\n");
  node.start("1", first_board);
  node.wait(30 * units::s, 500 * units::W);
  node.finish("1");
  EXPECT_EQ(joules_of(node.receipt("1"), Tally::host_mj), 30 * 250);
  EXPECT_THAT(node.receipt("1").host_methods, ElementsAre(Method::hwmon));

  // Two readings an hour apart say nothing of the job between them.
  node.start("2", first_board);
  node.wait(units::h, 500 * units::W);
  node.finish("2");
  EXPECT_THAT(node.receipt("2").host_methods, ElementsAre(Method::estimated));
}

TEST(HostPower, FromRaplSurvivesAWrapAndCountsCoresOnce) {
  ClockworkNode node(1);
  const auto zone = [&](const std::string& id, const std::string& name, double joules) {
    const std::string folder = "class/powercap/intel-rapl:" + id;
    node.sysfs.write(folder + "/name", name);
    node.sysfs.write(folder + "/energy_uj", fmt::format("{:.0f}", joules * 1e6));
    node.sysfs.write(folder + "/max_energy_range_uj", "262000000000");
  };
  zone("0", "package-0", 261'000);
  zone("0:0", "core", 0);
  node.start("1", first_board);
  node.wait(30 * units::s);
  zone("0", "package-0", 2000);
  zone("0:0", "core", 2500);
  node.finish("1");
  const Receipt receipt = node.receipt("1");
  EXPECT_EQ(joules_of(receipt, Tally::measured_mj), 3000);
  EXPECT_GT(joules_of(receipt, Tally::host_mj), 3000);
  EXPECT_THAT(receipt.host_methods, ElementsAre(Method::rapl));
}

TEST(HostPower, FromTheBmcComesThroughTheAgent) {
  const Books node;
  const std::string bmc =
      node.files.write("bmc", "#!/bin/sh\necho '    Instantaneous power reading:    4000 Watts'\n");
  node.configure("[meter]\nhost = \"bmc\"\nbmc_command = [\"" + bmc + "\"]");
  const auto agent = node.start_agent();
  node.prolog("1", "0,1");
  node.epilog("1");
  const JsonInput receipt = node.receipt("1");
  EXPECT_EQ(receipt["host_methods"], JsonInput({"bmc"}));
  EXPECT_NEAR(number_at(receipt, "host_energy_j"), 1000 * number_at(receipt, "duration_s"), 2);
}

TEST(HostPower, ABmcThatGivesNoReadingIsPassedOver) {
  const auto reading = [](const std::string& script) {
    return read_bmc({.host = HostSource::bmc, .bmc_command = {"sh", "-c", script}});
  };
  EXPECT_EQ(reading("echo 'Current Power : 6848 Watts'"), 6848 * units::W);
  EXPECT_FALSE(reading("echo 'Instantaneous power reading: 0 Watts'"));
  EXPECT_FALSE(reading("echo 'Current Power : 9 Watts'; echo 'state is: deactivated'"));
  EXPECT_FALSE(reading("echo 'Current Power : 9 Watts'; exit 1"));
}

}  // namespace joulepod::test
