#include <unistd.h>

#include <filesystem>

#include "accounting/clockwork_node.hpp"
#include "support/fake_node.hpp"

namespace joulepod::test {
namespace {

void start_on_cpus(ClockworkNode& node, const std::string& id, std::optional<double> share) {
  node.update({.defer_usage = true}, [&](NodeView& view) {
    start_job(view, {.stay = {"pod", id, "0", "", {"ada", "lab", "cpu"}}, .cpu_share = share});
  });
}

/// The ACPI meter has read this since the last sample, and reads it for `span`.
void draw_for(ClockworkNode& node, double watts, Duration span) {
  node.sysfs.write("class/hwmon/hwmon0/name", "power_meter\n");
  node.sysfs.write("class/hwmon/hwmon0/power1_average", fmt::format("{:.0f}", watts * 1e6));
  node.sample();
  node.wait(span);
  node.sample();
}

double host_joules_of(ClockworkNode& node, const std::string& id) {
  return node.receipt(id).tally.host_energy().value() / units::J;
}

/// A fake node whose NVML library is not there, and that has 16 CPUs.
class CpuNode : public FakeNode {
 public:
  explicit CpuNode(const std::string& config) {
    configure(config);
    ::unlink(path("libnvidia-ml.so.1").c_str());
    test::run(
        {"sh", "-c", R"(mkdir -p "$0" && echo 0-15 >"$0/online")", path("sys/devices/system/cpu")});
  }
};

}  // namespace

TEST(CpuNode, JobsShareTheHostByTheirCpusAndTheRestIsIdle) {
  ClockworkNode node(0);
  node.config.meter.host_power = 400 * units::W;
  start_on_cpus(node, "1", 0.5);
  start_on_cpus(node, "2", 0.25);
  node.wait(100 * units::s);
  node.finish("1");
  node.finish("2");
  EXPECT_EQ(host_joules_of(node, "1"), 20'000);
  EXPECT_EQ(host_joules_of(node, "2"), 10'000);
  const Tally job = node.receipt("1").tally;
  EXPECT_FALSE(job.gpu_energy());
  EXPECT_EQ(job[Tally::gpu_s], 0);
  EXPECT_EQ(job.evidence(), Evidence::estimated);
  const Tally total = node.report().total.tally;
  EXPECT_EQ(total.it_energy(), 40'000 * units::J);
  EXPECT_EQ(total.energy(Tally::idle_mj), 10'000 * units::J);
  EXPECT_EQ(total[Tally::unknown_gpu_s], 0);
}

TEST(CpuNode, FreeCpusCostWhatTheyDidWhileTheNodeWasIdle) {
  ClockworkNode node(0);
  draw_for(node, 200, 60 * units::s);
  start_on_cpus(node, "1", 0.5);
  draw_for(node, 500, 60 * units::s);
  node.finish("1");
  EXPECT_NEAR(host_joules_of(node, "1"), (500 - 100) * 60, 0.01);
  EXPECT_EQ(node.receipt("1").tally.evidence(), Evidence::measured);
  EXPECT_NEAR(node.report().total.tally[Tally::idle_mj] / 1000, (200 + 100) * 60, 0.01);
}

TEST(CpuNode, AJobThatStartsLateInTheLongestGapIsMeasuredFromItsStart) {
  ClockworkNode node(0);
  draw_for(node, 200, units::s);
  const Duration gap = must(Node(node.config, node, node).update({})).longest_sample_gap.value();
  // Hooks do not ask the BMC, so they get no reading.
  node.sysfs.write("class/hwmon/hwmon0/name", "away\n");
  node.wait(gap - units::s);
  start_on_cpus(node, "1", 1);
  node.wait(10 * units::s);
  node.finish("1");
  EXPECT_EQ(host_joules_of(node, "1"), 2000);
}

TEST(CpuNode, RaplAloneIsCountedAndSaidToBeOnlyAPart) {
  ClockworkNode node(0);
  const std::string zone = "class/powercap/intel-rapl:0/";
  node.sysfs.write(zone + "name", "package-0");
  node.sysfs.write(zone + "max_energy_range_uj", "60000000000");
  node.sysfs.write(zone + "energy_uj", "1000000000");
  start_on_cpus(node, "1", 1);
  node.wait(30 * units::s);
  node.sysfs.write(zone + "energy_uj", "7000000000");
  node.finish("1");
  EXPECT_EQ(host_joules_of(node, "1"), 6000);
  EXPECT_THAT(node.receipt("1").notes, Contains(HasSubstr("only CPUs and memory")));
  EXPECT_EQ(must(Node(node.config, node, node).update({})).longest_sample_gap, 50 * units::s);
}

TEST(CpuNode, AnyJobsAndIdleAddUpToTheHost) {
  for_all(20, [] {
    ClockworkNode node(any_int(0, 1) * 2);
    node.config.meter.host_power = 300 * units::W;
    node.sample();
    int seconds = 0;
    for (int event = 0; event < 12; ++event) {
      const std::string id = std::to_string(any_int(1, 4));
      if (node.journal.live_job(id) != nullptr) {
        node.finish(id);
      } else {
        const int cpus = any_int(0, 8);
        start_on_cpus(node, id, cpus > 0 ? std::optional(cpus / 8.0) : std::nullopt);
      }
      const int span = any_int(1, 600);
      node.wait(span * units::s);
      seconds += span;
    }
    for (const char* id : {"1", "2", "3", "4"}) node.finish(id);
    const Tally total = node.report().total.tally;
    const double metered_s = (node.journal.meter.read_at->uptime - units::h) / units::s;
    holds(metered_s > seconds - 601, "the meter was read");
    holds(total[Tally::host_mj] == 300'000 * metered_s, "the host is counted once");
  });
}

TEST(CpuNode, OtherJobsGetNoRowWhenOneStartsOrEnds) {
  ClockworkNode node(0);
  node.config.meter.host_power = 400 * units::W;
  start_on_cpus(node, "1", 0.5);
  for (int id = 2; id < 20; ++id) {
    start_on_cpus(node, std::to_string(id), 0.25);
    node.wait(units::s);
    node.finish(std::to_string(id));
  }
  node.finish("1");
  EXPECT_EQ(node.receipt("1").tally[Tally::rows], 1);
  EXPECT_NEAR(host_joules_of(node, "1"), 18 * 200, 1);
}

TEST(CpuJobBesideGpus, HasItsShareOfCpusAndMemoryAndNoGpuEnergy) {
  ClockworkNode node(2);
  node.config.meter.host_power = 800 * units::W;
  node.start("1", {{ClockworkNode::uuid(0)}, {ClockworkNode::uuid(1)}});
  start_on_cpus(node, "2", 0.5);
  node.wait(100 * units::s, 500 * units::W);
  node.finish("2");
  node.finish("1");
  EXPECT_EQ(host_joules_of(node, "2"), 10'000);
  EXPECT_FALSE(node.receipt("2").tally.gpu_energy());
  EXPECT_EQ(host_joules_of(node, "1"), 70'000);
  EXPECT_EQ(node.receipt("1").tally.gpu_energy(), 100'000 * units::J);
}

TEST(CpuNodeHooks, WithTheDefaultsAndNoSensorTheEnergyIsUnknownAndNotZero) {
  const CpuNode node("[slurm]\nfail_on_error = true\n");
  for (const Finished& hook : {node.prolog("7", ""), node.epilog("7")}) {
    EXPECT_EQ(hook.status, 0);
    EXPECT_EQ(hook.err, "");
  }
  const JsonInput job = node.receipt("7", {"--site", "germany"});
  for (const char* key : {"gpu_energy_j", "host_energy_j", "it_energy_kwh", "carbon_kg", "profile"})
    EXPECT_TRUE(job[key].is_null()) << key;
  EXPECT_EQ(job["evidence"], "unknown");
  EXPECT_EQ(job["gpu_hours"], 0);
  EXPECT_THAT(node.run({"report"}).out, HasSubstr("host energy is unknown"));
}

TEST(CpuNodeHooks, TakeTheJobsCpusFromSlurmsList) {
  const CpuNode node("[meter]\nhost_power = \"400W\"\n");
  node.prolog("7", "", "",
              {"SLURM_JOB_CPUS_PER_NODE=16(x2),4", "SLURM_JOB_NODELIST=a,b,node1",
               "SLURMD_NODENAME=node1"});
  node.epilog("7");
  const JsonInput job = node.receipt("7");
  EXPECT_NEAR(job["host_energy_j"].get<double>(), 100 * job["duration_s"].get<double>(), 0.3);
  EXPECT_THAT(node.run({"jobs", "7"}).out,
              AllOf(HasSubstr("4 of the node's 16 CPUs"), Not(HasSubstr("GPU time"))));
}

TEST(CpuNodeHooks, AHookThatSeesNoneOfTheGpusLeavesTheirMeterAlone) {
  const FakeNode node;
  node.prolog("1", "0");
  node.use_joules(0, 5);
  std::filesystem::rename(node.path("libnvidia-ml.so.1"), node.path("away"));
  EXPECT_THAT(node.prolog("2", "").err, HasSubstr("is not metered"));
  std::filesystem::rename(node.path("away"), node.path("libnvidia-ml.so.1"));
  node.epilog("1");
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 5);
}

TEST(CpuNodeAgent, MetersAnIdleNodeAndARunByTheBmc) {
  const CpuNode node(
      "[meter]\nhost = \"bmc\"\nbmc_command = [\"echo\", \"Current Power : 300 Watts\"]\n");
  const auto agent = node.start_agent();
  const JsonInput job =
      node.run({"run", "--observe", "--json", "--", "sleep", "0.1"}).json()["jobs"].at(0);
  EXPECT_EQ(job["gpus"], 0);
  EXPECT_THAT(job["host_methods"], ElementsAre("bmc"));
  const JsonInput total = node.run({"report", "--json"}).json()["total"];
  EXPECT_EQ(total["evidence"], "measured");
  EXPECT_GT(total["idle_energy_kwh"], 0);
  EXPECT_TRUE(total["gpu_energy_j"].is_null());
}

}  // namespace joulepod::test
