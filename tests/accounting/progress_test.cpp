#include <csignal>
#include <filesystem>
#include <fstream>

#include "accounting/clockwork_node.hpp"
#include "inputs/logs/step_reader.hpp"
#include "operation/ledger/views/receipt_progress.hpp"
#include "support/fake_node.hpp"
#include "support/slurm_cluster.hpp"

namespace joulepod::test {
namespace {

/// A job of 1000 J on each node that has delivered, with that node's counts.
Receipt receipt_with_counts(const std::vector<JobProgress>& nodes, const std::string& node_list) {
  ClockworkNode head(1);
  const Period period{head.moment.wall, head.moment.wall + units::min};
  std::int64_t number = 0;
  for (const JobProgress& progress : nodes) {
    ++number;
    const JobStay stay{.job_id = "1",
                       .start = period.begin,
                       .end = period.end,
                       .finished = true,
                       .gpus = 1,
                       .node = fmt::format("n{}", number),
                       .node_list = node_list,
                       .progress = progress};
    const UsageRow row{.kind = {.use = Use::job, .gpu_method = Method::counter},
                       .stay = stay.key(),
                       .period = period,
                       .amounts = {.gpu_ms = 60'000, .gpu_mj = 1'000'000},
                       .stream = number,
                       .sequence = 1};
    const UsageBatch batch{.node = stay.node, .stays = {stay}, .rows = {row}};
    must(head.ledger->add_usage({&batch, 1}));
  }
  return head.receipt("1");
}

JsonInput progress_of_run(const FakeNode& node, const Words& flags, const std::string& script,
                          const Words& environment = {}) {
  return node.run(Words{"run", "--json"} + flags + Words{"--", "sh", "-c", script}, environment)
      .json()["jobs"]
      .at(0)["progress"];
}

/// `joulepod measure`, with a named pipe for its stdin.
class Measurer {
 public:
  explicit Measurer(const Words& command, const Words& environment = {})
      : process_(Words{"sh", "-c", R"(mkfifo "$0" && exec "$@" <"$0")", folder_ / "in"} + command,
                 environment) {
    eventually([&] { return std::filesystem::exists(folder_ / "in"); });
    input_.open(folder_ / "in");
    next();
  }

  JsonInput ask(const std::string& line) {
    input_ << line << '\n' << std::flush;
    return next();
  }
  JsonInput close() {
    input_.close();
    return next();
  }
  JsonInput next() {
    if (!eventually([&] { return contains(process_.out().substr(read_), "\n"); }))
      throw std::runtime_error("no answer: " + process_.err());
    const std::string rest = process_.out().substr(read_);
    read_ += rest.find('\n') + 1;
    return JsonInput::parse(rest.substr(0, rest.find('\n')));
  }
  Process& process() { return process_; }

 private:
  TempDir folder_;
  Process process_;
  std::ofstream input_;
  std::size_t read_ = 0;
};

}  // namespace

TEST(ProgressFile, TellsStepsFromTokens) {
  const ProgressMark mark =
      parse_progress("tokens=4.9e6\tloss=x  steps=12 seconds=3.5   \r\nold", {}).value();
  EXPECT_EQ(mark.done, (JobProgress{.steps = 12, .tokens = 4.9e6}));
  EXPECT_EQ(mark.count, 4.9e6);
  EXPECT_EQ(mark.time, 3.5 * units::s);
  EXPECT_EQ(parse_progress("1200 3", {}).value().done, JobProgress{.steps = 1200});
  EXPECT_EQ(parse_progress(progress_line(mark.done), {}).value().done, mark.done);
  for (const char* text : {"steps=", "steps=-1", "steps=1 000", "tokens=nan", "seconds=4"})
    EXPECT_FALSE(parse_progress(text, {})) << text;
}

TEST(ProgressFile, ANewProgramIsAddedAndALaggingRankIsNot) {
  ProgressSum sum;
  for (const double steps : {10, 100, 99, 100, 3, 50}) sum.add({.steps = steps});
  EXPECT_EQ(sum.total(), JobProgress{.steps = 150});
}

TEST(StepLines, CountEveryStepSinceTheCheckpointOnce) {
  StepReader reader({must(pattern_format(R"(step (\d+))", PatternUnit::step))});
  reader.read("step 0\nstep 5010\nstep 5010\nstep 5020\nstep 5030\n");
  EXPECT_EQ(reader.steps_done(), 30);
}

TEST(PerStepAndToken, SeveralNodesAddTheirEnergyAndNotTheirCounts) {
  const Json each = progress_json(receipt_with_counts(
      {{.steps = 100, .tokens = 4000}, {.steps = 99, .tokens = 3960}, {}}, "n[1-3]"));
  EXPECT_EQ(each["steps"], 100);
  EXPECT_DOUBLE_EQ(each["it_energy_per_step_j"], 30);
  EXPECT_DOUBLE_EQ(each["facility_energy_per_token_j"], 0.9);
  EXPECT_NEAR(each["carbon_per_step_g"], 36 / 3.6e6 * 100, 1e-12);
}

TEST(PerStepAndToken, AreUnknownWithoutAllTheEnergyOrAnyWork) {
  const Receipt partial = receipt_with_counts({{.steps = 100}}, "n[1-2]");
  EXPECT_FALSE(partial.is_complete());
  EXPECT_TRUE(progress_json(partial)["it_energy_per_step_j"].is_null());
  EXPECT_THAT(progress_text(partial), HasSubstr("energy is missing"));
  const Json none = progress_json(receipt_with_counts({{.steps = 0}}, "n1"));
  EXPECT_TRUE(none["it_energy_per_step_j"].is_null());
  EXPECT_TRUE(none["tokens"].is_null());
}

TEST(PerStepAndToken, HooksAloneReadThemAndRunsInsideTheJobPassThemOn) {
  const FakeNode node;
  node.prolog("7", "0", "", {fmt::format("SLURM_JOB_UID={}", ::getuid())});
  const Words inside{"SLURM_JOB_ID=7", "JOULEPOD_PROGRESS=" + node.path("jobs/7/progress")};
  for (const Words& flags : {Words{"--observe"}, Words{"--profile", "max-q-training"}}) {
    const JsonInput own =
        progress_of_run(node, flags, R"(echo steps=5 tokens=50 >"$JOULEPOD_PROGRESS")", inside);
    EXPECT_EQ(own["tokens"], 50);
  }
  node.use_joules(0, 20);
  node.epilog("7");
  const JsonInput each = node.receipt("7")["progress"];
  EXPECT_EQ(each["gpu_energy_per_step_j"], 2);
  EXPECT_EQ(each["gpu_energy_per_token_j"], 0.2);
  EXPECT_THAT(node.run({"jobs", "7"}).out, AllOf(HasSubstr("Per step"), HasSubstr("Per token")));
  EXPECT_THAT(node.run({"jobs"}).out, HasSubstr(" J/token"));
  EXPECT_THAT(node.run({"jobs", "--csv"}).out, HasSubstr(",carbon_per_token_g"));
  EXPECT_EQ(node.run({"jobs", "--json", "--sort", "tokens"}).json()["jobs"].at(0)["job_id"], "7");
}

TEST(PerStepAndToken, ARunCountsTheLinesOfAPatternUnderAnyProfile) {
  const FakeNode node;
  const Words pattern{"--observe", "--pattern", R"(step (\d+))", "--pattern-unit", "step"};
  const std::string script = "for i in 10 20 30; do echo step $i; sleep 0.1; done";
  EXPECT_EQ(progress_of_run(node, pattern, script)["steps"], 30);
  EXPECT_TRUE(progress_of_run(node, {"--observe"}, script)["steps"].is_null());
}

TEST(Measure, AnswersEachLineWithTheUsageSoFar) {
  const FakeNode node;
  Measurer meter(node.command({"measure", "--gpus", "1,2", "--name", "a/b", "--site", "germany"}));
  node.use_joules(1, 6);
  const JsonInput early = meter.ask("steps=3");
  EXPECT_EQ(early["finished"], false);
  EXPECT_EQ(early["job"]["progress"]["gpu_energy_per_step_j"], 2);
  EXPECT_THAT(json_text(meter.ask("steps please")["error"]), HasSubstr("is no request"));
  EXPECT_TRUE(meter.ask("steps=" + std::string(9000, '1')).contains("error"));
  ::kill(meter.process().pid(), SIGINT);
  node.use_joules(2, 4);

  const JsonInput last = meter.ask("end steps=5");
  EXPECT_EQ(meter.process().wait().status, 0);
  EXPECT_EQ(last["finished"], true);
  EXPECT_EQ(last["job"]["name"], "a/b");
  EXPECT_EQ(last["job"]["progress"]["steps"], 5);
  EXPECT_EQ(last["job"]["gpu_energy_j"], 10);
  const JsonInput& gpus = last["gpus"];
  EXPECT_EQ(gpus.at(1)["uuid"], node.uuid(2));
  EXPECT_EQ(gpus.at(1)["gpu_energy_j"], 4);
  EXPECT_NEAR(gpus[0]["carbon_kg"].get<double>() + gpus[1]["carbon_kg"].get<double>(),
              last["job"]["carbon_kg"], 1e-12);
  EXPECT_EQ(node.writes(), 0);
}

TEST(Measure, TwoRanksWithNoRootCountAGpuOnceWithOrWithoutAnAgent) {
  NEEDS_ROOT();
  for (const bool has_agent : {false, true}) {
    const FakeNode node;
    node.configure("[agent]\nrun_users = [\"nobody\"]\n");
    std::filesystem::create_directories(node.path("home"));
    std::filesystem::permissions(node.path("home"), std::filesystem::perms::all);
    const auto agent = has_agent ? node.start_agent() : nullptr;
    const Words command = node.command_as_nobody({"measure", "--gpus", "0"});
    const Words home{"XDG_STATE_HOME=" + node.path("home")};
    Measurer first(command, home);
    Measurer second(command, home);
    node.use_joules(0, 8);
    EXPECT_EQ(second.ask("tokens=4")["job"]["progress"]["gpu_energy_per_token_j"], 2);
    ::kill(second.process().pid(), SIGTERM);
    EXPECT_EQ(second.next()["gpus"].at(0)["gpu_energy_j"], 8);
    EXPECT_EQ(first.close()["gpus"].at(0)["gpu_energy_j"], 8);
    Words report{"report", "--json"};
    if (!has_agent) {
      const auto own = std::filesystem::directory_iterator(node.path("home/joulepod"));
      report = report + Words{"--ledger", own->path() / "ledger.sqlite"};
    }
    EXPECT_EQ(node.run(report).json()["total"]["gpu_energy_j"], 8);
  }
}

TEST(Measure, MetersTheHostWhereCudaHidesEveryGpu) {
  const FakeNode node;
  const JsonInput last = Measurer(node.command({"measure"}), {"CUDA_VISIBLE_DEVICES="}).close();
  EXPECT_THAT(last["gpus"], IsEmpty());
  EXPECT_TRUE(last["job"]["gpu_energy_j"].is_null());
  EXPECT_GT(last["job"]["host_energy_j"], 0);
}

}  // namespace joulepod::test
