#include <csignal>
#include <numeric>

#include "base/os/clock.hpp"
#include "base/os/threads.hpp"
#include "cluster/served_cluster.hpp"

namespace joulepod::test {

TEST(RealSlurmBudget, ALimitThatDropsByAQuarterIsMetAndHoldsThroughJobsAndCrashes) {
  NEEDS_SLURM();
  ServedCluster pod({.config = "[budget]\nhost_power = \"1kW\""});
  const SlurmCluster& slurm = pod.slurm;
  for (const int number : {1, 2}) slurm.node(number).keep_busy();
  // Every GPU is taken to draw its whole cap, and both nodes are read at one moment.
  const auto watts = [&] {
    const auto first = slurm.node(1).machine();
    const auto second = slurm.node(2).machine();
    Power total = 2 * units::kW;
    for (int gpu = 0; gpu < 8; ++gpu)
      total += first->boards.at(gpu).limit + second->boards.at(gpu).limit;
    return total / units::W;
  };
  const auto cap = [&](int node, int gpu) { return slurm.node(node).limits().at(gpu); };
  const std::string wide = slurm.start({"--nodes=2", "--gres=gpu:4"});
  const std::string other = slurm.start({"--nodes=2", "--gres=gpu:4"});
  ASSERT_EQ(pod.run({"budget", "set", "12kW", "--wait", "20s"}).status, 0);
  ASSERT_TRUE(eventually([&] { return watts() == 12'000; }));

  const Duration dropped = uptime();
  pod.run({"budget", "set", "9kW"});
  ASSERT_TRUE(eventually([&] { return watts() <= 9000; }));
  EXPECT_LT((uptime() - dropped) / units::s, 5);
  std::atomic<double> peak = 0;
  const std::jthread watcher =
      every(0.002 * units::s, [&] { peak = std::max<double>(peak, watts()); });

  slurm.release(other);
  EXPECT_TRUE(eventually([&] { return cap(1, 0) == 675 && cap(2, 0) == 675 && cap(2, 7) == 200; }));
  const std::string late = slurm.start({"--nodelist=node2", "--gres=gpu:4"});
  EXPECT_TRUE(eventually([&] { return cap(2, 7) == 515 && cap(1, 0) == 515; }));

  kill_inside(*pod.agents[1]);
  slurm.release(late);
  const std::string unseen =
      slurm.start({"--nodelist=node2", "--gres=gpu:4", "--power-profile=max-p-training"});
  const std::string squeezed = slurm.start({"--nodelist=node1", "--gres=gpu:4"});
  EXPECT_TRUE(eventually([&] { return cap(1, 7) == 360; })) << "node2 still counts at 515 W";
  EXPECT_THAT(pod.run({"budget"}).out, HasSubstr("not confirmed"));

  kill_inside(*pod.server);
  slurm.release(squeezed);
  slurm.release(slurm.start({"--nodelist=node1", "--gres=gpu:4"}));
  pod.start_server();
  EXPECT_TRUE(eventually([&] { return cap(1, 0) == 520; })) << "and does so after the restart";
  pod.agents[1] = slurm.node(2).start_agent(slurm.inside());
  slurm.release(unseen);
  EXPECT_TRUE(eventually([&] { return cap(1, 0) == 675 && cap(2, 0) == 675; }));
  slurm.release(wide);
  slurm.wait_until_idle();
  EXPECT_THAT(peak.load(), AllOf(::testing::Le(9000), ::testing::Gt(8900)));
  EXPECT_THAT(pod.run({"jobs", wide, "--local"}).out, HasSubstr("the power budget capped"));
}

TEST(RealSlurmBudget, AnOperatorKeepsLicensesAndStartsBesideASitesOwnScript) {
  NEEDS_SLURM();
  const Instant hour = floor_to(wall_clock(), units::h);
  const Instant cleanest = hour + 6 * units::h;
  const auto write_grid = [&](const TempDir& folder, Instant clean) {
    std::string text = "time,g/kWh\n";
    for (Instant t = hour - units::day; t < hour + 3 * units::day; t = t + units::h)
      text += fmt::format("{},{}\n", format_rfc3339(t), t == clean ? 50 : 400);
    folder.write("grid.csv", text);
  };
  ServedCluster pod(
      {.accounting = true,
       .slurm_conf = "Licenses=matlab:2\nPartitionName=urgent Nodes=ALL DefaultTime=30\n",
       .config =
           "[site]\ngrid = \"../grid.csv\"\npue = 1.2\n[accounting]\ncluster = "
           "\"dgx-h100:2\"\n[budget]\nlicense = \"watts\"\nprotected_partitions = [\"urgent\"]\n"
           "[starts]\nenabled = true\ninterval = \"1s\"",
       .setup_flags = {"--job-submit"},
       .prepare = [&](const SlurmCluster& slurm) {
         write_grid(slurm.folder(), cleanest);
         slurm.folder().write(
             "job_submit.lua",
             "function slurm_job_submit(job)\n  job.admin_comment = 'site'\n  return job.name == "
             "'bad' and slurm.ERROR or slurm.SUCCESS\nend\n"
             "function slurm_job_modify() return slurm.SUCCESS end\nreturn slurm.SUCCESS\n");
       }});
  const SlurmCluster& slurm = pod.slurm;
  const auto shows = [&](const std::string& text) {
    return eventually([&] { return contains(pod.run({"budget", "--json"}).out, text); });
  };
  const auto has = [&](const std::string& job, const std::string& name, const std::string& value) {
    return eventually([&] { return pod.field(job, name) == value; }, 40);
  };
  const auto epoch = [](Instant t) { return fmt::format("{:.0f}", t.since_epoch / units::s); };
  const Words root;
  const Words owner{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"};
  // With accounting, Slurm 24.11 refuses a change that comes soon after another, for a while.
  const auto change = [&](const Words& who, const std::string& job, const Words& settings) {
    std::string error;
    eventually([&] {
      error = slurm.run(who + Words{"scontrol", "update", "JobId=" + job} + settings).err;
      return !contains(error, "temporarily unavailable");
    });
    return error;
  };
  EXPECT_NE(slurm.run({"sbatch", "--job-name=bad", "--wrap=true"}).status, 0);

  // 4 688 W idle, and 132 W more for each GPU at its lowest cap: there is room for 10.
  pod.run({"budget", "set", "6010W", "--force"});
  EXPECT_TRUE(shows("Slurm operator"));
  slurm.run(
      {"sacctmgr", "--immediate", "add", "user", "daemon", "account=root", "adminlevel=operator"});
  ASSERT_TRUE(eventually([&] {
    return contains(slurm.run({"scontrol", "show", "reservation"}).out, "watts:999998678");
  })) << pod.run({"budget"}).out;
  const std::string first = slurm.start({"--nodes=2", "--gres=gpu:4", "--licenses=matlab,watts:1"});
  EXPECT_EQ(pod.field(first, "Licenses"), "matlab,watts:1056");
  const std::string second = slurm.submit({"--uid=nobody", "--gpus=4"}, slurm.waiting_script());
  change(owner, second, {"Licenses=watts:1"});
  EXPECT_EQ(pod.field(second, "Licenses"), "watts:528");
  change(owner, second, {"Partition=urgent"});
  EXPECT_EQ(pod.field(second, "Licenses"), "watts:2528");
  change(root, second, {"Partition=gpu", "Licenses=watts:528"});
  EXPECT_TRUE(has(second, "Reason", "Licenses"));
  pod.run({"budget", "set", "7kW"});
  EXPECT_TRUE(eventually([&] { return slurm.has_started(second); }, 40));
  for (const std::string& job : {first, second}) slurm.release(job);

  pod.run({"budget", "set", "5kW", "--name", "event", "--from", "2h", "--for", "1h", "--force"});
  EXPECT_TRUE(eventually([&] {
    return contains(slurm.run({"scontrol", "show", "reservation"}).out, "watts:2000 ");
  }));
  const std::string too_long = slurm.submit({"--gres=gpu:4", "--time=3:00:00"}, "true");
  EXPECT_TRUE(has(too_long, "Reason", "Licenses"));
  slurm.run({"scancel", too_long});
  slurm.release(slurm.start({"--gres=gpu:4", "--time=10"}));
  pod.run({"budget", "remove", "event"});
  pod.run({"budget", "remove", "cluster"});
  EXPECT_TRUE(eventually([&] {
    return !contains(slurm.run({"scontrol", "show", "reservation"}).out, "joulepod");
  }));

  slurm.folder().write("clean.sh",
                       "#!/bin/sh\n#SBATCH --finish-by=24h --gres=gpu:1 --partition=urgent "
                       "--output=/dev/null\ntrue\n");
  // Root submits it, since other users may not be able to read the plugin in the checkout.
  const std::string deferred(
      trim(slurm.run({"sbatch", "--parsable", "--uid=nobody", "clean.sh"}).out));
  EXPECT_EQ(pod.field(deferred, "Licenses"), "watts:632");
  EXPECT_THAT(pod.field(deferred, "admin_comment"),
              ::testing::StartsWith("site joulepod_earliest="));
  EXPECT_TRUE(has(deferred, "EligibleTime", epoch(cleanest)));
  EXPECT_TRUE(shows(format_rfc3339(cleanest)));
  write_grid(slurm.folder(), cleanest - 2 * units::h);
  EXPECT_TRUE(has(deferred, "EligibleTime", epoch(cleanest - 2 * units::h)));
  EXPECT_EQ(change(owner, deferred, {"StartTime=now+9hours"}), "");
  EXPECT_TRUE(shows("\"deferred\": []")) << "its owner has the last word";
  change(root, deferred, {"StartTime=now", "Licenses=watts:1", "Partition=gpu"});
  EXPECT_TRUE(eventually(
      [&] {
        const Finished listed = pod.run({"jobs", deferred, "--json"});
        return listed.status == 0 &&
               listed.json()["jobs"].at(0)["saving"]["carbon_at_earliest_start_kg"].is_number();
      },
      60))
      << pod.run({"jobs", deferred}).out;
  EXPECT_THAT(slurm.run({"sbatch", "--finish-by=2020-01-01T00:00", "--wrap=true"}).err,
              HasSubstr("has passed"));

  kill_inside(*pod.server);
  const std::string alone =
      slurm.submit({"--finish-by=24h", "--time=10"}, "env > $SLURM_JOB_ID.started");
  EXPECT_TRUE(eventually([&] { return slurm.has_started(alone); }, 40))
      << "with no server it does not wait";
  slurm.wait_until_idle();
  EXPECT_THAT(lower(contents_of(slurm.folder() / (alone + ".started"))),
              AllOf(HasSubstr("slurm_job_id"), Not(HasSubstr("finish_by"))));
}

TEST(RealSlurmBudget, ACappedJobIsToldAndAnOperatorExtendsItsTimeLimit) {
  NEEDS_SLURM();
  ServedCluster pod(
      {.accounting = true, .config = "[budget]\nhost_power = \"1kW\"\nramp = \"0s\""});
  const SlurmCluster& slurm = pod.slurm;
  for (const int number : {1, 2}) slurm.node(number).keep_busy();
  const auto doctor = [&] { return pod.run({"doctor"}).out; };
  ASSERT_EQ(pod.run({"budget", "set", "6kW", "--wait", "20s"}).status, 0);
  const std::string job = slurm.start({"--nodes=2", "--gres=gpu:8", "--time=1"});
  EXPECT_TRUE(eventually([&] {
    const std::string alarms = pod.run({"budget", "--json"}).out;
    return contains(alarms, "is not extended") && contains(alarms, "Slurm operator");
  }));
  EXPECT_THAT(doctor(), HasSubstr("sacctmgr"));
  EXPECT_EQ(pod.field(job, "TimeLimit"), "1:00");

  slurm.run(
      {"sacctmgr", "--immediate", "add", "user", "daemon", "account=root", "adminlevel=operator"});
  EXPECT_TRUE(eventually([&] { return pod.field(job, "TimeLimit") == "2:00"; }, 30));
  EXPECT_TRUE(eventually([&] { return !contains(pod.run({"budget"}).out, "extended"); }));
  EXPECT_THAT(doctor(), Not(HasSubstr("sacctmgr")));
  pod.run({"budget", "remove", "cluster"});
  EXPECT_TRUE(
      eventually([&] { return contains(slurm.output_of(job), "Caps have cost this job"); }));
  const std::string output = slurm.output_of(job);
  EXPECT_THAT(output, AllOf(HasSubstr("capped this job's GPUs at 250 W"),
                            HasSubstr("the limit cluster of 6.00 kW")));
  EXPECT_EQ(output.find("has capped"), output.rfind("has capped")) << "one node tells it";

  kill_inside(*pod.server);
  pod.start_server();
  ASSERT_TRUE(eventually([&] { return !contains(pod.run({"node", "list"}).out, "silent"); }));
  pause_for(2 * units::s);
  EXPECT_EQ(pod.field(job, "TimeLimit"), "2:00") << "a new server does not extend it again";
}

TEST(RealSlurmBudget, AForcedLimitSuspendsOneJobUnharmedAndANewServerResumesOnlyThat) {
  NEEDS_SLURM();
  ServedCluster pod(
      {.accounting = true, .slurm_conf = "PartitionName=low Nodes=ALL\n", .config = R"(
[budget]
host_power = "1kW"
suspend_partitions = ["low"]
[agent]
interval = "0.5s"
[waste]
idle_after = "1s"
[waste.cancel]
partitions = ["*"]
warn_after = ["1s"]
after = "2s"
)"});
  const SlurmCluster& slurm = pod.slurm;
  slurm.run(
      {"sacctmgr", "--immediate", "add", "user", "daemon", "account=root", "adminlevel=operator"});
  for (const int number : {1, 2}) slurm.node(number).keep_busy();
  const std::string other = slurm.start({"--nodelist=node1", "--gres=gpu:8"});
  const std::string small =
      slurm.start({"--partition=low", "--nodelist=node2", "--gres=gpu:2", "--time=10"});
  const std::string large = slurm.start({"--partition=low", "--nodelist=node2", "--gres=gpu:6"});
  ASSERT_EQ(slurm.run({"scontrol", "suspend", other}).status, 0);
  const auto set_work = [&](std::optional<Work> work) {
    for (const int gpu : {0, 1})
      slurm.node(2).change(gpu, [&](fake::Board& board) { board.work = work; });
  };

  // The lowest caps reach 5.2 kW, and the small job sheds 264 W more.
  pod.run({"budget", "set", "5kW", "--force"});
  ASSERT_TRUE(eventually([&] { return pod.field(small, "State") == "SUSPENDED"; }, 40))
      << pod.run({"budget"}).out;
  set_work(std::nullopt);
  const std::string time_used = pod.field(small, "TimeUsed");
  kill_inside(*pod.server);
  // Longer than the waste detector takes to cancel a job.
  pause_for(3 * units::s);
  pod.start_server();
  EXPECT_THAT(pod.run({"budget"}).out, HasSubstr("Suspended job"));
  EXPECT_EQ(pod.field(small, "State"), "SUSPENDED");
  EXPECT_EQ(pod.field(small, "TimeUsed"), time_used) << "its time limit stands still";
  EXPECT_EQ(pod.field(large, "State"), "RUNNING");

  set_work(Work::compute_bound);
  pod.run({"budget", "remove", "cluster"});
  EXPECT_TRUE(eventually([&] { return contains(slurm.output_of(small), "no longer needs"); }, 40));
  EXPECT_EQ(pod.field(small, "State"), "RUNNING");
  EXPECT_EQ(pod.field(other, "State"), "SUSPENDED");
  EXPECT_THAT(slurm.output_of(small),
              AllOf(HasSubstr("is suspending this job"), Not(HasSubstr("cancel"))));
}

TEST(RealSlurmBudget, OfAnArrayOnlyTheTaskThatADefaultSlowsIsToldAndExtended) {
  NEEDS_SLURM();
  ServedCluster pod({.accounting = true, .config = "[budget]\nhost_power = \"1kW\""});
  const SlurmCluster& slurm = pod.slurm;
  slurm.run(
      {"sacctmgr", "--immediate", "add", "user", "daemon", "account=root", "adminlevel=operator"});
  const std::string array =
      slurm.submit({"--array=1-2", "--gres=gpu:8", "--time=10"}, slurm.waiting_script());
  // The last task has the array's own id.
  ASSERT_TRUE(eventually([&] { return slurm.has_started(array); }));
  pod.run({"profile", "set", "250W", "--nodes", pod.field(array + "_2", "NodeList")});
  EXPECT_TRUE(eventually([&] { return pod.field(array + "_2", "TimeLimit") == "11:00"; }, 30));
  EXPECT_EQ(pod.field(array + "_1", "TimeLimit"), "10:00");
  EXPECT_TRUE(eventually([&] {
    return contains(slurm.output_of(array), "250W from the server makes this job take");
  }));
}

TEST(RealSlurmBudget, SubmitsPredictionReachesTheReceipt) {
  NEEDS_SLURM();
  const SlurmCluster slurm({});
  slurm.folder().write(
      "job.toml",
      "[training]\nstep_time = \"1s\"\nsteps = 600\ngpus = 8\n[plan]\ncluster = \"dgx-h100:2\"\n");
  slurm.folder().write("train.sh", "#!/bin/sh\nenv > \"$1\"\n");
  const Finished done = slurm.run({joulepod_path(), "submit", "job.toml", "train.sh", "seen",
                                   "--grid", "300g/kWh", "--pue", "1.2", "--profile",
                                   "max-q-training", "--json", "--", "--nodelist=node1"});
  const JsonInput submitted = done.json();
  slurm.wait_until_idle();
  const JsonInput receipt = slurm.node(1).receipt(submitted["job_id"]);
  EXPECT_EQ(receipt["predicted"], submitted["predicted"]);
  EXPECT_GT(receipt["predicted"]["duration_s"], 600);
  EXPECT_EQ(receipt["profile"], "max-q-training");
  EXPECT_THAT(slurm.node(1).run({"jobs", submitted["job_id"]}).out, HasSubstr("Predicted"));
  EXPECT_THAT(contents_of(slurm.folder() / "seen"),
              AllOf(HasSubstr("SLURM_JOB_ID"), Not(HasSubstr("ESTIMATE"))));
}

}  // namespace joulepod::test
