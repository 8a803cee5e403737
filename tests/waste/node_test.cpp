#include <csignal>

#include "accounting/books.hpp"
#include "base/os/clock.hpp"
#include "base/os/http_client.hpp"
#include "support/recorded_workloads.hpp"

namespace joulepod::test {
namespace {

const std::string quick = "[waste]\nidle_after = \"1s\"\nhung_after = \"1s\"\n";

void set_load(const FakeNode& node, int gpu, const SimulatedLoad& load) {
  node.change(gpu, [&](fake::Board& board) { board.set_load(load); });
}

JsonInput observed(const FakeNode& node, const std::string& seconds,
                   const std::string& gpus = "0") {
  return node.run({"run", "--observe", "--gpus", gpus, "--json", "--", "sleep", seconds})
      .json()["jobs"]
      .at(0);
}

JsonInput waste_now(const FakeNode& node) { return node.run({"waste", "--now", "--json"}).json(); }

}  // namespace

TEST(Activity, GpusHeldBySleepAreEmptyWithNoConfig) {
  const FakeNode node;
  node.machine()->frozen = false;
  const Finished done = node.run({"run", "--observe", "--", "sleep", "1"});
  EXPECT_THAT(done.err, AllOf(HasSubstr("Advice: 8 of 8 GPUs never had a process"),
                              HasSubstr("100.0% empty")));
  const JsonInput waste = node.run({"waste", "--json"}).json();
  EXPECT_EQ(waste["jobs"].at(0)["cause"], "empty");
  EXPECT_GT(waste["total"]["it_energy_kwh"], 0);
  EXPECT_EQ(node.machine()->gpm_samples, 0);
}

TEST(Activity, RunFollowsAWorkloadsPhasesThroughNoise) {
  const FakeNode node;
  node.configure(quick);
  const std::vector<LoadPhase> phases{{2 * units::s, {.work = Work::compute_bound}},
                                      {2 * units::s, {.waiting = Waiting::loaded}},
                                      {2 * units::s, {.waiting = Waiting::copying}},
                                      {2 * units::s, {.waiting = Waiting::spinning}}};
  node.change(0, [](fake::Board& board) { board.noise = 0.1; });
  node.machine()->frozen = false;
  node.machine()->play({0}, phases);
  const JsonInput job = observed(node, "8");
  const JsonInput& activity = job["activity"];
  EXPECT_NEAR(activity["working_share"], 0.5, 0.2);
  EXPECT_NEAR(activity["idle_share"], 0.25, 0.15);
  EXPECT_GT(activity["hung_share"], 0.1);
  double kwh = 0;
  for (const auto& [name, value] : activity_names)
    kwh += number_at(activity, fmt::format("{}_energy_kwh", name).c_str());
  EXPECT_NEAR(kwh, job["it_energy_kwh"], 1e-12);
}

TEST(Activity, TheFakeLibraryPlaysAPublishedSeries) {
  NEEDS_DATA();
  std::vector<LoadPhase> phases = recorded_series("a100").front().phases;
  std::erase_if(phases,
                [](const LoadPhase& phase) { return phase.load.recorded.value().dram < 0.05; });
  const FakeNode node("a100");
  node.configure(quick);
  node.machine()->frozen = false;
  node.machine()->play({0}, phases);
  const JsonInput job = observed(node, "2");
  EXPECT_GT(job["activity"]["working_share"], 0.9);
  EXPECT_GT(number_at(job, "gpu_energy_j") / number_at(job, "duration_s"), 55);
}

TEST(Activity, AHangIsSeenWithoutGpmAndWithAnOldDriver) {
  for (const char* driver : {"fake-nvml", "fake-nvml-old"}) {
    const FakeNode node("a100", 1, driver);
    node.configure(quick);
    set_load(node, 0, {.waiting = Waiting::spinning});
    EXPECT_GT(observed(node, "2")["activity"]["hung_share"], 0.8) << driver;
  }
}

TEST(Activity, IsUnknownUnderMigWithHooksAloneAndWhenSwitchedOff) {
  const FakeNode node;
  node.change(0, [](fake::Board& board) { board.slices = {7}; });
  EXPECT_TRUE(observed(node, "0.5")["activity"]["empty_share"].is_null());
  node.prolog("1", "1");
  node.epilog("1");
  EXPECT_EQ(node.receipt("1")["activity"]["unknown_share"], 1);
  node.configure("[waste]\nenabled = false");
  EXPECT_TRUE(observed(node, "0.5", "1")["wasted_gpu_hours"].is_null());
  EXPECT_TRUE(node.run({"waste", "--json"}).json()["total"]["gpu_hours"].is_null());
  EXPECT_THAT(node.run({"waste"}).out, HasSubstr("is unknown"));
}

TEST(Activity, ADataLoadOverInfinibandIsWork) {
  const FakeNode node;
  node.configure("[waste]\nidle_after = \"4s\"");
  set_load(node, 0, {.waiting = Waiting::loaded});
  const std::string counters = node.path("sys/class/infiniband/mlx5_0/ports/1/counters");
  const std::string traffic =
      "mkdir -p $0; for i in $(seq 60); do echo ${i}00000000 > $0/new; mv $0/new $0/port_rcv_data; "
      "sleep 0.1; done";
  const JsonInput job =
      node.run({"run", "--observe", "--gpus", "0", "--json", "--", "sh", "-c", traffic, counters})
          .json()["jobs"]
          .at(0);
  EXPECT_EQ(job["activity"]["idle_share"], 0);
  EXPECT_GT(observed(node, "5")["activity"]["idle_share"], 0.8) << "the counter stands still now";
}

TEST(Activity, AMistakeInItsSectionIsNamedAndStopsNoHook) {
  const FakeNode node;
  for (const auto& [text, message] :
       {std::pair{"[waste]\nidle_after = \"0.5s\"", "config.toml:2: idle_after"},
        {"[waste.cancel]\nafter = \"1h\"", "name the partitions"},
        {"[waste.cancel]\npartitions = [\"*\"]\nwarn_after = []",
         "config.toml:3: warn_after needs"},
        {"[waste.cancel]\npartitions = [\"*\"]\nwarn_after = [\"3h\"]",
         "before the job is cancelled"}}) {
    node.configure(text);
    EXPECT_THAT(node.run({"agent"}).err, HasSubstr(message));
  }
  node.prolog("1", "0", "max-q-training");
  EXPECT_EQ(node.limits()[0], max_q_h100_watts);
}

TEST(AgentActivity, TheEpilogDividesTheJobByWhatTheAgentSaw) {
  const FakeNode node;
  node.configure(quick + "[agent]\nlisten = \"127.0.0.1:0\"\ninterval = \"0.3s\"");
  node.machine()->frozen = false;
  set_load(node, 0, {.work = Work::compute_bound});
  set_load(node, 1, {.waiting = Waiting::spinning});
  const auto agent = node.start_agent();
  node.prolog("1", "0,1");
  ASSERT_TRUE(eventually([&] { return waste_now(node)["total"]["lasted_s"] > 3; }));
  const JsonInput now = waste_now(node)["jobs"].at(0);
  EXPECT_EQ(now["cause"], "hung");
  EXPECT_EQ(now["wasted_gpus"], 1);
  EXPECT_NEAR(now["gpu_power_w"], 152, 1);
  EXPECT_THAT(node.run({"waste", "--now", "--user", "another", "--json"}).json()["jobs"],
              IsEmpty());

  const std::string log = agent->err();
  const std::string url(trim(log.substr(log.find("http://"))));
  const std::string metrics =
      must(HttpClient().call({contains(url, "/metrics") ? url : url + "/metrics"})).body;
  EXPECT_THAT(metrics, AllOf(HasSubstr("activity=\"hung\"} 1"),
                             HasSubstr("joulepod_gpu_tensor_active_ratio{gpu=\"0\"")));

  node.epilog("1");
  const JsonInput activity = node.receipt("1")["activity"];
  EXPECT_NEAR(activity["hung_share"], 0.5, 0.2);
  EXPECT_NEAR(activity["working_share"], 0.5, 0.2);
}

TEST(AgentActivity, ALoweredClockIsLiftedByWorkByAStopAndAfterAKill) {
  const FakeNode node;
  // With passes an hour apart, only the sampler can wake the agent to lift the clock.
  const std::string lowering =
      quick + "[waste.lower_clock]\npartitions = [\"gpu\"]\nafter = \"1s\"\n";
  node.configure(lowering + "[agent]\ninterval = \"1h\"");
  auto agent = node.start_agent();
  node.prolog("1", "0");
  const auto lower = [&] {
    set_load(node, 0, {.waiting = Waiting::loaded});
    return eventually([&] {
      node.run({"profile", "set", "default", "--job", "1"});
      node.run({"profile", "clear", "--job", "1"});
      return node.board(0).lock.has_value();
    });
  };
  const auto is_lifted = [&] { return !node.board(0).lock; };

  ASSERT_TRUE(lower());
  pause_for(units::s);
  set_load(node, 0, {.work = Work::compute_bound});
  EXPECT_TRUE(eventually(is_lifted));

  ASSERT_TRUE(lower());
  agent->stop(SIGTERM);
  EXPECT_TRUE(is_lifted());

  agent = node.start_agent();
  ASSERT_TRUE(lower());
  agent->stop(SIGKILL);
  set_load(node, 0, {.work = Work::compute_bound});
  agent = node.start_agent();
  EXPECT_TRUE(eventually(is_lifted));
  EXPECT_THAT(contents_of(node.path("state/joulepod.log")),
              HasSubstr("job 1 of nobody: lower_clock"));
}

}  // namespace joulepod::test
