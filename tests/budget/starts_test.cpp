#include <filesystem>

#include "apps/server/slurm_licenses.hpp"
#include "budget/made_up_grid.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "operation/schedulers/slurm/setup/setup.hpp"
#include "operation/starts/start_moves.hpp"

namespace joulepod::test {

class StartMoves : public ::testing::Test {
 protected:
  /// A job of one hour that job_submit.lua has just seen.
  void add_job(double hours_to_deadline, int gpus = 8) {
    queue.push_back({.id = std::to_string(queue.size() + 1),
                     .partition = "gpu",
                     .gpus = gpus,
                     .eligible = now + 2 * units::min,
                     .time_limit = units::h,
                     .terms = StartTerms{now, now + hours_to_deadline * units::h}});
  }
  [[nodiscard]] std::vector<double> start_hours(
      const std::function<double(int)>& grid = daily_wave) {
    std::vector<Instant> edges{now};
    std::vector<double> values;
    for (int hour = 0; hour < 15 * 24; ++hour) {
      edges.push_back(edges.back() + units::h);
      values.push_back(grid(hour));
    }
    std::vector<double> hours;
    for (const StartMove& move : plan_starts(queue, StepSeries(edges, values), rules, waits, now))
      hours.push_back((move.job.start - now) / units::h);
    return hours;
  }

  const Instant now = at(grid_begins);
  std::vector<QueuedJob> queue;
  StartRules rules{.cluster_gpus = 32, .slowdown = 0};
  PartitionWaits waits;
};

TEST_F(StartMoves, JobsSpreadOverTheCleanHoursAndKeepTheirDeadlines) {
  for (int i = 0; i < 6; ++i) add_job(24);
  add_job(9);
  const std::vector<double> hours = start_hours();
  EXPECT_EQ(hours[0], 6) << "the urgent one keeps a quarter of its slack";
  EXPECT_THAT(std::vector(hours.begin() + 1, hours.begin() + 5),
              ::testing::UnorderedElementsAre(11, 11, 12, 12));
  EXPECT_THAT(hours[6], ::testing::AnyOf(10, 13));
}

TEST_F(StartMoves, AQueueWaitBringsTheStartForward) {
  add_job(17);
  EXPECT_THAT(start_hours(), ElementsAre(11));
  queue.push_back({.id = "9", .partition = "gpu", .gpus = 8, .eligible = now - 4 * units::h});
  EXPECT_THAT(start_hours(), ElementsAre(8));
  queue.back().partition = "other";
  EXPECT_THAT(start_hours(), ElementsAre(8)) << "the wait is remembered";
  waits.clear();
  EXPECT_THAT(start_hours(), ElementsAre(11));
  waits["gpu"].record(now - 15 * units::day, 6 * units::h);
  EXPECT_THAT(start_hours(), ElementsAre(11));
  waits["gpu"].record(now - 13 * units::day, 6 * units::h);
  EXPECT_THAT(start_hours(), ElementsAre(0)) << "the queue is congested";
}

TEST_F(StartMoves, AJobIsDeferredOnlyToHoursThatOtherJobsLeaveRoomIn) {
  add_job(24);
  queue.push_back({.id = "8",
                   .partition = "gpu",
                   .gpus = 32,
                   .eligible = now,
                   .started = now,
                   .time_limit = 13 * units::h});
  EXPECT_THAT(start_hours(), ElementsAre(13));
  queue.back().time_limit.reset();
  EXPECT_THAT(start_hours(), ElementsAre(0));
  queue.back().gpus = 24;
  EXPECT_THAT(start_hours(), ElementsAre(11));

  add_job(101);
  queue.back().time_limit = 100 * units::h;
  EXPECT_THAT(start_hours(), ElementsAre(0, 0)) << "the long one cannot wait, and takes the room";
}

TEST_F(StartMoves, ALaterJobThatCannotWaitRecallsAnEarlierOneThatItWouldCrowdOut) {
  add_job(24);
  add_job(400, 32);
  queue.back().time_limit = 360 * units::h;
  EXPECT_THAT(start_hours(), ElementsAre(0, 0));
}

TEST_F(StartMoves, SlowdownAndWakingComeOutOfTheSlack) {
  const Duration slack = 12 * units::h;
  const Duration limit = 100 * units::h;
  rules.slowdown = 0.03;
  rules.wake_time = units::h;
  EXPECT_NEAR(rules.longest_deferral(slack, limit, {}) / units::h, 0.75 * 8, 1e-9);
  const GpuSpec gpu = must(load_cluster("dgx-h100:4", must(load_catalog()))).system.gpu;
  rules.allow_for_limit(gpu, 32, (gpu.curve.limit - gpu.idle_power) / 2);
  EXPECT_EQ(rules.cluster_gpus, 16);
  EXPECT_LE(rules.longest_deferral(slack, limit, {}), Duration{});
}

TEST_F(StartMoves, NoJobIsMovedIntoALimitsWindowOrPastAWeek) {
  add_job(24);
  rules.closed = {{now + 10 * units::h, now + 20 * units::h}};
  EXPECT_THAT(start_hours(), ElementsAre(9));
  queue[0].terms = {now - 6.5 * units::day, now + 30 * units::day};
  rules.closed.clear();
  EXPECT_THAT(start_hours([](int hour) { return 1000 - hour; }), ElementsAre(12));
}

TEST_F(StartMoves, AStartFollowsTheForecastButNotItsNoise) {
  add_job(24, 64);
  queue[0].eligible = now + 12 * units::h;
  EXPECT_THAT(start_hours(), ElementsAre(12)) << "11 is as clean";
  EXPECT_THAT(start_hours([](int hour) { return hour == 4 ? 50 : daily_wave(hour); }),
              ElementsAre(4));
  EXPECT_THAT(start_hours([](int) { return 300; }), ElementsAre(0));
  EXPECT_EQ(plan_starts(queue, std::nullopt, rules, waits, now).at(0).job.start, now);
  queue[0].eligible = now;
  EXPECT_THAT(start_hours(), IsEmpty()) << "one that is due is left to Slurm";
}

TEST_F(StartMoves, AStartThatSomeoneElseSetStays) {
  for (int i = 0; i < 4; ++i) add_job(24);
  queue[1].eligible = queue[2].eligible = queue[3].eligible = now + 5 * units::h;
  const std::vector<QueuedJob> in_slurm = queue;
  const KnownStarts left{{"2", now + 5 * units::h}, {"3", now + 9 * units::h}};
  const KnownStarts kept = exclude_externally_moved(queue, left, now + 12 * units::min);
  EXPECT_TRUE(queue[0].terms && queue[1].terms) << "one is new, and one is where it was left";
  EXPECT_FALSE(queue[2].terms) << "its owner has moved it";
  EXPECT_FALSE(queue[3].terms) << "its owner moved it before the server saw it";

  queue = in_slurm;
  exclude_externally_moved(queue, kept, now + 5 * units::h);
  EXPECT_FALSE(queue[2].terms || queue[3].terms) << "also when the start is near";
}

TEST(SlurmQueue, ReadsArraysAndASitesOwnAdminComment) {
  const auto jobs = parse_queue(
      "7|0-99:2%10|PD|gpu|1800000000|N/A|1-02:00:00|2|cpu=2,gres/gpu=16,gres/gpu:h100=16|BeginTime|"
      "a|b joulepod_earliest=1700000000 joulepod_finish_by=1900000000\nthe site's second line\n"
      "8|N/A|R|gpu|1700000000|1700000060|UNLIMITED|3|cpu=3|None|(null)\n"
      "9|N/A|PD|gpu|1800000000|N/A|10:00|1|cpu=1|JobHeldUser|(null)\n");
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_FALSE(jobs[2].eligible);
  EXPECT_EQ(jobs[0].gpus, 160);
  EXPECT_EQ(jobs[0].time_limit, 5 * 26 * units::h);
  EXPECT_EQ(jobs[0].terms.value().finish_by.since_epoch, 19e8 * units::s);
  EXPECT_EQ(jobs[1].started.value() - jobs[1].eligible.value(), units::min);
  EXPECT_FALSE(jobs[1].terms || jobs[1].time_limit);
}

TEST(Reservations, AWindowWithholdsOnlyWhatItTakesFromTheConstantLimit) {
  const SystemSpec system = must(load_cluster("dgx-h100:2", must(load_catalog()))).system;
  const std::vector<NodesAlike> cluster{{.system = system, .count = 2}};
  const Instant now = at(grid_begins);
  constexpr std::int64_t idle = 2 * 1800 + 16 * 68;
  std::map<std::string, PowerLimit> limits{{"ample", {100 * units::kW}}};
  EXPECT_THAT(wanted_reservations(limits, cluster, {}, 1'000'000, now), IsEmpty());
  limits["site"] = {10 * units::kW};
  limits["event"] = {.power = 7 * units::kW, .from = now + units::h, .until = now + 2 * units::h};
  limits["over"] = {.power = units::kW, .until = now};
  const auto wanted = wanted_reservations(limits, cluster, {}, 1'000'000, now);
  ASSERT_EQ(wanted.size(), 2);
  EXPECT_EQ(wanted[0].count, 3000);
  EXPECT_EQ(wanted[0].period.length(), units::h);
  EXPECT_EQ(wanted[1].count, 1'000'000 - (10'000 - idle));
}

class MixedCluster : public ::testing::Test {
 protected:
  [[nodiscard]] Result<Config> config_with(const std::string& map) const {
    const std::string text =
        "[budget]\nlicense = \"watts\"\n[accounting]\ncluster = \"dgx-h100\"\n" + map;
    return load_config({.config = Setting{.text = folder.write("config.toml", text)}},
                       whole_config);
  }

  TempDir folder;
  Warnings warnings;
  const SlurmNodes nodes = must(nodes_in_conf(must(read_conf(folder.write(
      "slurm.conf",
      "NodeName=a[01-03] Gres=gpu:a100:8\nNodeName=h[1-2] Gres=gpu:h100:8\nNodeName=cpu\n"
      "PartitionName=all Nodes=ALL\nPartitionName=old Nodes=a[01-03],cpu\n")))));
};

TEST_F(MixedCluster, EachNodeIsChargedAndCountedAsWhatItIs) {
  const Catalog catalog = must(load_catalog());
  const GpuSpec a100 = must(load_cluster("dgx-a100:1", catalog)).system.gpu;
  for (const std::string map : {"[accounting.partitions]\nold = \"dgx-a100\"",
                                "[accounting.nodes]\n\"a[01-03]\" = \"dgx-a100\""}) {
    const Config config = must(config_with(map));
    const JobSubmitSettings settings = must(job_submit_settings(config, nodes, warnings));
    const double a100_watts = 400 - a100.idle_power / units::W;
    EXPECT_EQ(settings.partition_charges.at("old").watts_per_protected_gpu, a100_watts);
    EXPECT_EQ(settings.gpu_type_charges.at("a100").watts_per_protected_gpu, a100_watts);
    EXPECT_EQ(settings.partition_charges.at("all").watts_per_protected_gpu, 700 - 68);
    EXPECT_THAT(warnings, IsEmpty());

    const double idle = 2 * 1800 + 16 * 68 + 3 * 1290 + 24 * a100.idle_power / units::W;
    const auto wanted = wanted_reservations({{"site", {15 * units::kW}}},
                                            must(nodes_by_system(config, catalog, nodes)), {},
                                            1'000'000, at(grid_begins));
    EXPECT_EQ(wanted.at(0).count, 1'000'000 - (15'000 - idle));
  }
}

TEST_F(MixedCluster, ASlipInTheMapIsNamedWithItsLine) {
  const auto error_with = [&](const std::string& map) {
    return error_of(config_with(map).and_then(
        [&](const Config& config) { return job_submit_settings(config, nodes, warnings); }));
  };
  EXPECT_THAT(error_with("[accounting.nodes]\n\"a[01-\" = \"dgx-a100\""),
              HasSubstr("config.toml:6"));
  EXPECT_THAT(error_with("[accounting.nodes]\n\"a[01-02]\" = \"dgx-a100\"\na02 = \"dgx-b200\""),
              HasSubstr("config.toml:7: \"a02\" is a dgx-a100 already"));
  EXPECT_THAT(error_with("[accounting.partitions]\nall = \"dgx-h100\"\nold = \"dgx-a100\""),
              HasSubstr("name it in [accounting.nodes]"));
  error_with("nodes.\"a[1-3]\" = \"dgx-a100\"\npartitions.odl = \"dgx-a100\"");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("\"odl\""), HasSubstr("no node \"a[1-3]\"")));
}

TEST(JobSubmitSetup, KeepsASitesOwnScriptAndListsAndIsDoneOnce) {
  const TempDir folder;
  folder.write("slurm.conf", "JobSubmitPlugins=require_timelimit\nLicenses=matlab:2\n");
  folder.write("job_submit.lua",
               "function slurm_job_submit() end\nreturn slurm.SUCCESS\n-- the end\n");
  const SetupOptions options{.slurm_conf = folder / "slurm.conf",
                             .program = "/bin/joulepod",
                             .plugin = "/lib/spank_joulepod.so",
                             .job_submit = JobSubmitSettings{.license = "watts"}};
  const auto steps = [&] {
    return must(plan_setup(options, must(read_conf(options.slurm_conf)))).due_steps();
  };
  must(install_steps(steps()));
  EXPECT_THAT(contents_of(folder / "job_submit.lua"),
              HasSubstr("joulepod_submit.lua\")\nreturn slurm.SUCCESS\n"));
  EXPECT_THAT(contents_of(folder / "slurm.conf"),
              AllOf(HasSubstr("require_timelimit,lua\nLicenses=matlab:2,watts:"),
                    HasSubstr("SchedulerParameters=bf_licenses\n")));
  EXPECT_THAT(steps(), IsEmpty());
  EXPECT_EQ(lua_string("a\"]\n1"), R"("a\034]\0101")");
}

TEST(Submit, GivesSbatchThePlanInTheUsersZoneAndFallsBackOnTheComment) {
  const TempDir folder;
  folder.write("sbatch",
               "#!/bin/sh\ncase $* in *--power-profile*) echo \"sbatch: unrecognized option "
               "'--power-profile=x'\" >&2; exit 255;; esac\necho '41;pod'\n");
  std::filesystem::permissions(folder / "sbatch", std::filesystem::perms{0755});
  const Words command{"submit",          in_source("examples/llama3-70b.toml"),
                      folder / "sbatch", "an argument",
                      "--earliest",      "2099-07-07T02:00Z",
                      "--deadline",      "2099-08-01T00:00Z",
                      "--objective",     "time",
                      "--profile",       "max-q-training",
                      "--json"};
  const JsonInput answer =
      joulepod(command + Words{"--", "--account=nlp"}, {"PATH=" + folder.path(), "TZ=Asia/Tokyo"})
          .json();
  EXPECT_EQ(answer["job_id"], "41");
  const Words words = answer["command"];
  EXPECT_THAT(words, AllOf(Contains("--begin=2099-07-07T11:00:00"), Contains("--account=nlp"),
                           Contains(HasSubstr("--time=")),
                           Contains(R"(--comment={"wpps":{"profiles":["max-q-training"]}})")));
  EXPECT_EQ(words.back(), "an argument");
  EXPECT_THAT(answer["warnings"].dump(), HasSubstr("no prediction"));
  EXPECT_TRUE(joulepod(command + Words{"--dry-run"}).json()["job_id"].is_null());
}

TEST(Submit, RefusesADateWithNoZoneWhereSlurmWouldReadItOtherwise) {
  const TempDir folder;
  const std::string job = in_source("examples/llama3-70b.toml");
  const Words command{
      "submit", job,          folder.write("train.sh", ""), "--dry-run",  "--objective",
      "time",   "--earliest", "2099-07-07T09:00",           "--deadline", "2099-08-01T00:00Z"};
  const auto in_tokyo = joulepod(command, {"TZ=Asia/Tokyo"});
  EXPECT_EQ(in_tokyo.status, 2);
  EXPECT_THAT(in_tokyo.err,
              AllOf(HasSubstr("--earliest"), HasSubstr("2099-07-07T09:00:00Z for UTC"),
                    HasSubstr("2099-07-07T00:00:00Z for this machine's time")));
  EXPECT_EQ(joulepod(command, {"TZ=UTC"}).status, 0);
}

}  // namespace joulepod::test
