#include "operation/schedulers/slurm/job_facts.hpp"

#include "base/os/process.hpp"
#include "operation/schedulers/slurm/hook_environment.hpp"
#include "support/scoped_variable.hpp"
#include "support/slurm_cluster.hpp"

namespace joulepod::test {
namespace {

const std::string awkward_name = "a|b,c\n5001|d 学習";

/// Puts an squeue and an sacct on PATH that run inside the cluster.
class CommandsInside {
 public:
  explicit CommandsInside(const SlurmCluster& slurm) {
    for (const char* program : {"squeue", "sacct"}) {
      folder_.write(program, fmt::format("#!/bin/sh\nexec {} {} \"$@\"\n",
                                         join(slurm.inside(), " "), *find_program(program)));
    }
    path_.emplace("PATH", folder_.path() + ':' + environment("PATH").value_or(""));
  }

  /// The controller itself takes minutes to forget a job.
  void hide_the_controllers_jobs() const { folder_.write("squeue", "#!/bin/sh\n"); }

 private:
  TempDir folder_;
  std::optional<ScopedVariable> path_;
};

/// "CLUSTER ALIAS STATE" for each run, or the error.
Words runs_of(const Words& ids) {
  const auto jobs = ask_job_facts(ids);
  if (!jobs) return {jobs.error().message};
  Words runs;
  for (const JobFacts& job : *jobs)
    runs.push_back(
        fmt::format("{} {} {}", job.cluster, job.alias.value_or(job.job_id), job.state.text));
  return runs;
}

/// The array is 5000 to 5002, and the heterogeneous job 5003 and 5004.
void run_array_and_het_job(const SlurmCluster& slurm) {
  slurm.submit({"--array=1-3", "--gres=gpu:1", "--job-name=" + awkward_name},
               "test $SLURM_ARRAY_TASK_ID != 2");
  slurm.wait_until_idle();
  slurm.submit({"--gres=gpu:1", ":", "--gres=gpu:1"}, "true");
  slurm.wait_until_idle();
}

const Words array_and_het_ids{"5000", "5001", "5002", "5003", "5004", "6000"};
const Words array_and_het_runs{"pod 5000_3 COMPLETED", "pod 5000_1 COMPLETED", "pod 5000_2 FAILED",
                               "pod 5003+0 COMPLETED", "pod 5003+1 COMPLETED"};

}  // namespace

TEST(RealSlurmFacts, TheControllerKnowsThemWithNoAccounting) {
  NEEDS_SLURM();
  const TempDir site;
  const std::string prolog = site.write(
      "prolog", "#!/bin/sh\nprintf %s \"$SLURM_HET_JOB_ID\" >" + site / "$SLURM_JOB_ID\n");
  const SlurmCluster slurm({.slurm_conf = "Prolog=" + prolog + '\n'});
  run_array_and_het_job(slurm);
  const std::string running = slurm.start({"--gres=gpu:1"});
  const std::string held = slurm.submit({"--hold"}, "true");

  const CommandsInside commands(slurm);
  EXPECT_EQ(runs_of(array_and_het_ids), array_and_het_runs);
  EXPECT_THAT(runs_of({"5000"}), ElementsAre("pod 5000_3 COMPLETED"));
  EXPECT_THAT(runs_of({"5001"}), ElementsAre("pod 5000_1 COMPLETED"));
  EXPECT_THAT(runs_of({"5004"}), ElementsAre("pod 5003+1 COMPLETED"));
  EXPECT_THAT(runs_of({"6000"}), IsEmpty());
  const std::vector<JobFacts> jobs = must(ask_job_facts({"5001", running, held}));
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_EQ(jobs[0].name, awkward_name);
  EXPECT_FALSE(is_unfinished(jobs[0].state.value));
  EXPECT_EQ(jobs[1].state.text, "RUNNING");
  EXPECT_TRUE(jobs[1].start && is_unfinished(jobs[1].state.value));
  EXPECT_EQ(jobs[2].state.text, "PENDING");
  EXPECT_FALSE(jobs[2].start);

  const ScopedVariable id("SLURM_JOB_ID", "5004");
  const ScopedVariable first_part("SLURM_HET_JOB_ID", contents_of(site / "5004"));
  EXPECT_EQ(must(read_hook_environment()).alias, "5003+1");
}

TEST(RealSlurmFacts, AccountingKnowsWhatTheControllerHasForgottenOrRequeued) {
  NEEDS_SLURM();
  NEEDS_PROGRAM("slurmdbd");
  const SlurmCluster slurm({.accounting = true});
  run_array_and_het_job(slurm);
  const std::string requeued = slurm.start({"--gres=gpu:1", "--requeue"});
  slurm.run({"scontrol", "requeue", requeued});

  const CommandsInside commands(slurm);
  const Words both_runs{"pod " + requeued + " REQUEUED", "pod " + requeued + " RUNNING"};
  EXPECT_TRUE(eventually([&] { return runs_of({requeued}) == both_runs; }, 60))
      << join(runs_of({requeued}), "; ");
  commands.hide_the_controllers_jobs();
  // slurmdbd may learn that a short job has ended some seconds before it learns the rest.
  EXPECT_TRUE(eventually([&] { return runs_of(array_and_het_ids) == array_and_het_runs; }, 60))
      << join(runs_of(array_and_het_ids), "; ");
  EXPECT_THAT(runs_of({"5001"}), ElementsAre("pod 5000_1 COMPLETED"));
  EXPECT_THAT(runs_of({"5004"}), ElementsAre("pod 5003+1 COMPLETED"));
  EXPECT_TRUE(eventually([&] { return runs_of({requeued}) == both_runs; }));
  // A database in Latin-1, which is this MariaDB's default, keeps "??" for the rest.
  EXPECT_THAT(must(ask_job_facts({"5001"})).at(0).name, HasSubstr("a|b,c\n5001|d "));
}

}  // namespace joulepod::test
