#include "operation/schedulers/slurm/job_facts.hpp"

#include <list>

#include "base/os/process.hpp"
#include "operation/schedulers/slurm/hook_environment.hpp"
#include "support/scoped_variable.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

/// Stands in for squeue and sacct. Their rows are given with ; after each cell.
class ScriptedSlurm {
 public:
  void answer(const std::string& program, const std::string& rows) const {
    folder_.write(program + ".rows", rows);
    write_program(program, R"sh(separator=$(printf %s "$*" | grep -o '|#[0-9a-f]*|' | head -1)
sed "s/;/$separator/g" "$0.rows")sh");
  }
  void fail(const std::string& program, const std::string& complaint) const {
    write_program(program, "echo '" + complaint + "' >&2; exit 1");
  }
  [[nodiscard]] std::string calls() const { return contents_of(folder_ / "calls"); }

 private:
  void write_program(const std::string& program, const std::string& body) const {
    folder_.write(program,
                  fmt::format("#!/bin/sh\necho {} >>{}\n{}\n", program, folder_ / "calls", body));
  }

  TempDir folder_;
  ScopedVariable path_{"PATH", folder_.path() + ":/usr/bin:/bin"};
};

HookEnvironment hook_with(const std::map<std::string, std::string>& variables) {
  std::list<ScopedVariable> set;
  for (const auto& [name, value] : variables) set.emplace_back(name, value);
  return must(read_hook_environment());
}

}  // namespace

TEST(JobFacts, ThousandsOfIdsTakeFewCalls) {
  const ScriptedSlurm slurm;
  slurm.answer("squeue",
               "7;pod;7;2-5;0;N/A;PENDING;1900000000;1700000100;0;1699990000;(null);waits;\n"
               "8;pod;7;1;0;N/A;COMPLETING;1700000000;1700000100;0;1699990000;(null);a|b\n9|c;\n"
               "99999;pod;99999;N/A;0;N/A;RUNNING;1700000000;1700000100;0;1699990000;(null);not "
               "asked for;\n");
  slurm.answer("sacct", "9;9;pod;CANCELLED by 1000;1600000000;1700000100;old;\n");
  Words ids{"run-node1-1", "--help", ""};
  for (int id = 1; id <= 9000; ++id) ids.push_back(std::to_string(id));
  const std::vector<JobFacts> jobs = must(ask_job_facts(ids));
  EXPECT_EQ(slurm.calls(), "squeue\nsacct\nsacct\n");
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_EQ(jobs[0].alias, std::nullopt);
  EXPECT_FALSE(jobs[0].start);
  EXPECT_EQ(jobs[1].alias, "7_1");
  EXPECT_EQ(jobs[1].name, "a|b\n9|c");
  EXPECT_EQ(jobs[1].state.text, "RUNNING");
  EXPECT_TRUE(is_unfinished(jobs[1].state.value));
  EXPECT_EQ(jobs[2].state.text, "CANCELLED");
  EXPECT_FALSE(is_unfinished(jobs[2].state.value));
}

TEST(JobFacts, OneSourceThatFailsLosesNothingOfTheOthers) {
  const ScriptedSlurm slurm;
  slurm.answer("squeue",
               "7;pod;7;N/A;0;N/A;TIMEOUT;1700000000;1700000100;0;1699990000;(null);train;\n");
  slurm.fail("sacct", "Problem talking to the database");
  EXPECT_EQ(must(ask_job_facts({"7", "8"})).size(), 1);
  EXPECT_THAT(error_of(ask_job_facts({"8"})), HasSubstr("sacct failed: Problem talking"));

  slurm.fail("squeue", "Unable to contact slurm controller");
  slurm.answer("sacct", "8;8;pod;COMPLETED;1600000000;1700000100;old;\n");
  EXPECT_EQ(must(ask_job_facts({"7", "8"})).size(), 1);
  EXPECT_THAT(error_of(ask_job_facts({"7"})), HasSubstr("squeue failed: Unable"));
}

TEST(JobFacts, ADeferralIsFromTheEarliestStartToTheBeginTime) {
  const ScriptedSlurm slurm;
  const std::string terms =
      ";1700007200;site joulepod_earliest=1700000000 joulepod_finish_by=1700090000;train;\n";
  slurm.answer("squeue", "7;pod;7;N/A;0;N/A;RUNNING;1700009000;1700090000;0" + terms +
                             "8;pod;8;N/A;0;N/A;RUNNING;1700009000;1700090000;1" + terms);
  slurm.answer("sacct", "");
  const std::vector<JobFacts> jobs = must(ask_job_facts({"7", "8"}));
  EXPECT_EQ(jobs.at(0).deferred, 2 * units::h) << "its wait in the queue after that is no deferral";
  EXPECT_FALSE(jobs.at(1).deferred) << "a requeued job's begin time is Slurm's own";
}

TEST(JobFacts, AHookHasThoseThatSlurmGivesIt) {
  EXPECT_EQ(hook_with({{"SLURM_JOB_ID", "8"}}).alias, std::nullopt);
  const HookEnvironment task = hook_with({{"SLURM_JOB_ID", "8"},
                                          {"SLURM_ARRAY_JOB_ID", "7"},
                                          {"SLURM_ARRAY_TASK_ID", "0"},
                                          {"SLURM_JOB_NAME", std::string(254, 'a') + "ü"}});
  EXPECT_EQ(task.alias, "7_0");
  EXPECT_EQ(task.name, std::string(254, 'a'));
  EXPECT_EQ(hook_with({{"SLURM_JOB_ID", "12"}, {"SLURM_HET_JOB_ID", "11"}}).alias, "11+1");
  EXPECT_EQ(hook_with({{"SLURM_JOB_ID", "3"}, {"SLURM_HET_JOB_ID", "11"}}).alias, std::nullopt);
  EXPECT_EQ(
      hook_with({{"SLURM_JOB_ID", "3"}, {"SLURM_HET_JOB_ID", "11"}, {"SLURM_HET_JOB_OFFSET", "2"}})
          .alias,
      "11+2");
}

}  // namespace joulepod::test
