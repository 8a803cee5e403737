#include "apps/server/store.hpp"
#include "cluster/served_cluster.hpp"

namespace joulepod::test {
namespace {

const std::string quick_waste = R"(
[agent]
interval = "0.5s"
[waste]
idle_after = "1s"
hung_after = "1s"
)";
const std::string cancelling = R"(
[waste.cancel]
partitions = ["gpu"]
warn_after = ["4s", "6s"]
after = "8s"
)";

void set_loads(const FakeNode& node, const std::vector<int>& gpus, const SimulatedLoad& load) {
  node.machine()->frozen = false;
  for (const int gpu : gpus) node.change(gpu, [&](fake::Board& board) { board.set_load(load); });
}

std::string state_of(const SlurmCluster& slurm, const std::string& job) {
  return std::string(trim(
      slurm.run({"squeue", "--noheader", "--states=all", "--jobs=" + job, "--format=%T"}).out));
}

}  // namespace

TEST(RealSlurmWaste, FourJobsAreNamedWarnedAndWhereSetCancelled) {
  NEEDS_SLURM();
  const ServedCluster pod({.config = quick_waste + cancelling + R"(
[waste.notify]
partitions = ["*"]
after = "2s"
)"},
                          "report_interval = \"1s\"");
  const SlurmCluster& slurm = pod.slurm;
  // Slurm hands out the lowest free GPUs. The half-used job does no work on its first node, which
  // is the one that acts.
  set_loads(slurm.node(1), {0, 1}, {.work = Work::compute_bound});
  set_loads(slurm.node(2), {0, 1, 2, 3}, {.work = Work::compute_bound});
  for (const int number : {1, 2})
    set_loads(slurm.node(number), {4, 5}, {.waiting = Waiting::spinning});
  const std::string working = slurm.start({"--nodes=2", "--gres=gpu:2"});
  const std::string half_used = slurm.start({"--nodes=2", "--gres=gpu:2"});
  const std::string hung = slurm.start({"--nodes=2", "--gres=gpu:2"});
  const std::string sleeping = slurm.start({"--nodelist=node2", "--gres=gpu:2"});

  for (const std::string& job : {hung, sleeping})
    ASSERT_TRUE(eventually([&] { return state_of(slurm, job) == "CANCELLED"; }, 90))
        << slurm.output_of(job) << pod.agents[0]->err();
  EXPECT_THAT(slurm.output_of(hung),
              AllOf(HasSubstr("all 4 GPUs have been hung"), HasSubstr("warning 1 of 2"),
                    HasSubstr("warning 2 of 2")));
  EXPECT_THAT(slurm.output_of(sleeping),
              AllOf(HasSubstr("all 2 GPUs have had no process"), HasSubstr("warning 2 of 2")));
  EXPECT_THAT(slurm.output_of(half_used),
              AllOf(HasSubstr("had no process"), Not(HasSubstr("cancelled"))));
  EXPECT_EQ(slurm.output_of(working), "");
  const JsonInput now = pod.run({"waste", "--now", "--json"}).json()["jobs"];
  const auto listed = std::ranges::find(
      now, half_used, [](const JsonInput& job) { return json_text(job["job_id"]); });
  ASSERT_NE(listed, now.end());
  EXPECT_EQ(listed->at("wasted_share"), 0.5);
  for (const std::string& job : {working, half_used}) {
    EXPECT_EQ(state_of(slurm, job), "RUNNING");
    slurm.release(job);
  }
  slurm.wait_until_idle();

  const auto receipt = [&](const std::string& job) {
    return pod.run({"jobs", job, "--json"}).json()["jobs"].at(0);
  };
  const auto comes_to = [&](const std::string& job, const char* key, double share) {
    return eventually([&] {
      const JsonInput found = receipt(job);
      return found["state"] != "RUNNING" &&
             std::abs(json_number(found["activity"][key]).value_or(9) - share) < 0.2;
    });
  };
  EXPECT_TRUE(comes_to(working, "working_share", 1));
  EXPECT_TRUE(comes_to(half_used, "working_share", 0.5));
  EXPECT_TRUE(comes_to(hung, "hung_share", 1));
  EXPECT_TRUE(comes_to(sleeping, "empty_share", 1));
  EXPECT_TRUE(receipt(working)["advice"].is_null());
  EXPECT_THAT(receipt(half_used)["advice"].dump(), HasSubstr("2 of 4 GPUs never had a process"));
  EXPECT_THAT(receipt(sleeping)["notes"].dump(), HasSubstr("so the job is cancelled"));

  const auto store = must(Store::open(slurm.folder() / "server"));
  const auto audited_cancellations = [&] {
    std::multiset<std::string> targets;
    for (const AuditEntry& entry : must(store->audit_before(INT64_MAX, 100))) {
      if (entry.action == AuditAction::cancel_job) targets.insert(entry.target);
    }
    return targets;
  };
  EXPECT_TRUE(eventually([&] { return audited_cancellations().size() >= 2; }));
  EXPECT_THAT(audited_cancellations(), ElementsAre("job " + hung, "job " + sleeping));
}

TEST(RealSlurmWaste, WithNoServerOneTaskOfAnArrayIsCancelledAlone) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1, .config = quick_waste + cancelling});
  const auto agent = slurm.node(1).start_agent(slurm.inside());
  // The last task has the array's own id.
  set_loads(slurm.node(1), {0}, {.work = Work::compute_bound});
  const std::string array = slurm.submit({"--array=1-2", "--gres=gpu:1"}, "sleep 200");
  EXPECT_TRUE(eventually([&] { return state_of(slurm, array + "_2") == "CANCELLED"; }, 90))
      << agent->err();
  EXPECT_EQ(state_of(slurm, array + "_1"), "RUNNING");
}

TEST(RealSlurmWaste, AServingJobGetsALowerClockOnlyIfItAsks) {
  NEEDS_SLURM();
  const SlurmCluster slurm(
      {.nodes = 1,
       .config = quick_waste + "[waste.lower_clock]\npartitions = [\"gpu\"]\nafter = \"1s\"\n"});
  const FakeNode& node = slurm.node(1);
  const auto agent = node.start_agent(slurm.inside());
  set_loads(node, {0, 1}, {.waiting = Waiting::loaded});
  slurm.start({"--gres=gpu:1", "--power-profile=max-p-inference"});
  slurm.start({"--gres=gpu:1", "--power-profile=max-p-inference", "--lower-idle-clock"});
  EXPECT_TRUE(eventually([&] { return node.board(1).lock.has_value(); }));
  EXPECT_FALSE(node.board(0).lock);
}

}  // namespace joulepod::test
