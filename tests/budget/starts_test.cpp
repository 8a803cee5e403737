#include <filesystem>

#include "budget/admission.hpp"
#include "budget/made_up_grid.hpp"
#include "budget/start_moves.hpp"
#include "pod/cluster_file.hpp"
#include "slurm/setup.hpp"

namespace joulepod::test {

class StartMoves : public ::testing::Test {
 protected:
  /// A job of one hour that job_submit.lua has just seen.
  void add_job(double hours_to_deadline, int gpus = 8) {
    queue.push_back({std::to_string(queue.size() + 1),
                     "gpu",
                     gpus,
                     now + 2 * units::min,
                     {},
                     units::h,
                     StartTerms{now, now + hours_to_deadline * units::h}});
  }
  [[nodiscard]] std::vector<double> start_hours(
      const std::function<double(int)>& grid = daily_wave) const {
    std::vector<Instant> edges{now};
    std::vector<double> values;
    for (int hour = 0; hour < 15 * 24; ++hour) {
      edges.push_back(edges.back() + units::h);
      values.push_back(grid(hour));
    }
    std::vector<double> hours;
    for (const StartMove& move :
         plan_starts(queue, StepSeries(edges, values), StartBook(16, closed), now))
      hours.push_back((move.job.start - now) / units::h);
    return hours;
  }

  const Instant now = at(grid_begins);
  std::vector<QueuedJob> queue;
  std::vector<Period> closed;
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
  queue.push_back({"9", "gpu", 8, now - 4 * units::h});
  EXPECT_THAT(start_hours(), ElementsAre(8));
  queue.back().partition = "other";
  EXPECT_THAT(start_hours(), ElementsAre(11));
}

TEST_F(StartMoves, NoJobIsMovedIntoALimitsWindowOrPastAWeek) {
  add_job(24);
  closed = {{now + 10 * units::h, now + 20 * units::h}};
  EXPECT_THAT(start_hours(), ElementsAre(9));
  queue[0].terms = {now - 6.5 * units::day, now + 30 * units::day};
  closed.clear();
  EXPECT_THAT(start_hours([](int hour) { return 1000 - hour; }), ElementsAre(12));
}

TEST_F(StartMoves, AStartFollowsTheForecastButNotItsNoise) {
  add_job(24, 64);
  queue[0].eligible = now + 12 * units::h;
  EXPECT_THAT(start_hours(), ElementsAre(12)) << "11 is as clean";
  EXPECT_THAT(start_hours([](int hour) { return hour == 4 ? 50 : daily_wave(hour); }),
              ElementsAre(4));
  EXPECT_THAT(start_hours([](int) { return 300; }), ElementsAre(0));
  EXPECT_EQ(plan_starts(queue, std::nullopt, StartBook(16), now).at(0).job.start, now);
  queue[0].eligible = now;
  EXPECT_THAT(start_hours(), IsEmpty()) << "one that is due is left to Slurm";
}

TEST_F(StartMoves, AStartThatSomeoneElseSetStays) {
  for (int i = 0; i < 4; ++i) add_job(24);
  queue[1].eligible = queue[2].eligible = queue[3].eligible = now + 5 * units::h;
  const std::vector<QueuedJob> in_slurm = queue;
  const LeftStarts left{{"2", now + 5 * units::h}, {"3", now + 9 * units::h}};
  const LeftStarts kept = leave_others_starts(queue, left, now + 12 * units::min);
  EXPECT_TRUE(queue[0].terms && queue[1].terms) << "one is new, and one is where it was left";
  EXPECT_FALSE(queue[2].terms) << "its owner has moved it";
  EXPECT_FALSE(queue[3].terms) << "its owner moved it before the server saw it";

  queue = in_slurm;
  leave_others_starts(queue, kept, now + 5 * units::h);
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
  const Cluster cluster = must(load_cluster("dgx-h100:2", must(load_catalog())));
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

TEST(JobSubmitSetup, KeepsASitesOwnScriptAndListsAndIsDoneOnce) {
  const TempDir folder;
  folder.write("slurm.conf", "JobSubmitPlugins=require_timelimit\nLicenses=matlab:2\n");
  folder.write("job_submit.lua",
               "function slurm_job_submit() end\nreturn slurm.SUCCESS\n-- the end\n");
  const SetupOptions options{
      folder / "slurm.conf",     "/bin/joulepod", "/lib/spank_joulepod.so", {}, {},
      JobSubmitSettings{"watts"}};
  must(install_steps(must(setup_steps(options))));
  EXPECT_THAT(contents_of(folder / "job_submit.lua"),
              HasSubstr("joulepod_submit.lua\")\nreturn slurm.SUCCESS\n"));
  EXPECT_THAT(contents_of(folder / "slurm.conf"),
              HasSubstr("require_timelimit,lua\nLicenses=matlab:2,watts:"));
  EXPECT_THAT(must(setup_steps(options)), IsEmpty());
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

}  // namespace joulepod::test
