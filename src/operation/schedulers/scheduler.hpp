#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/core/result.hpp"
#include "base/core/time.hpp"
#include "inputs/sacct/job_state.hpp"
#include "operation/schedulers/job_kind.hpp"

namespace joulepod {

/// A job on one of its nodes.
struct JobOnNode {
  std::string job_id;
  uid_t uid = 0;
  std::string node;
  JobHandle handle;
  /// As `JobStay::attempt`.
  std::string attempt;
};

/// The window of a job that opted in to a cleaner start.
struct StartTerms {
  Instant earliest;
  Instant finish_by;
};

struct QueuedJob {
  /// For an array, the id of its tasks that still wait.
  std::string id;
  std::string partition;
  /// Over all tasks that may run at once; 1 for each node where Slurm does not say.
  int gpus = 0;
  int nodes = 1;
  /// It has not started, and nothing but nodes or its begin time holds it back.
  bool waits_for_nodes = false;
  /// Its begin time. Empty for a job that is held, or waits for another.
  std::optional<Instant> eligible;
  std::optional<Instant> started;
  /// For an array that runs in rounds, of them all.
  std::optional<Duration> time_limit;
  std::optional<StartTerms> terms;
};

/// What a scheduler knows of one attempt of a job, and does not pass to its nodes.
struct JobFacts {
  std::string cluster;
  /// For Slurm, its raw numeric id.
  std::string job_id;
  /// "7_1" for a task of an array, and "11+1" for a part of a heterogeneous job.
  std::optional<std::string> alias;
  std::string name;
  /// Without the user who cancelled it.
  ReportedState state;
  /// Empty while it waits.
  std::optional<Instant> start;
  /// Set once it has finished.
  std::optional<Instant> end;
  /// How long it was held back for a cleaner grid, if it opted in to that.
  std::optional<Duration> deferred;
};

/// A job that runs, or is suspended.
struct JobInProgress {
  bool is_suspended = false;
  /// It stands still while the job is suspended, and so tells one suspension from the next.
  Duration run_time;
};

/// What a finished job used and saved, in one line.
struct ShortReceipt {
  std::string sentences;
  /// As KEY=VALUE words in lower case.
  std::string figures;
};

/// All that the agent and the server ask of whatever runs jobs. Any thread may call it.
///
/// The other direction needs no interface: a scheduler says which GPUs a job has, and who owns it,
/// by handing a `NodeJob` to `admit_job` when it starts, and calls `finish_job` when it ends. It
/// does so from its hooks, or from a `JobWatch` in the agent.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Whether this machine has a process or a cgroup of the job. It is quick.
  [[nodiscard]] virtual bool shows_on_node(const JobOnNode& job) const = 0;
  /// For a job that shows nothing: whether it still holds the node. Empty if the scheduler does not
  /// answer. This and all below may wait for a controller.
  [[nodiscard]] virtual std::optional<bool> holds_node(const JobOnNode& job) const = 0;
  /// Puts a line where the job's user will see it.
  virtual Result<void> notify_user(const JobOnNode& job, const std::string& text) const = 0;
  /// Leaves it in the scheduler's own record of the job.
  virtual Result<void> leave_receipt(const JobOnNode& job, const ShortReceipt& receipt) const = 0;
  /// Ends this job if it is running, and no other with it.
  virtual Result<void> cancel(const JobOnNode& job) const = 0;

  /// Whether this host is set up to ask it about jobs.
  [[nodiscard]] virtual bool can_be_asked() const = 0;
  /// Whether the id has the form of its jobs'.
  [[nodiscard]] virtual bool could_have_job(const std::string& job_id) const = 0;
  /// An entry for each attempt of these jobs that it still knows, the earliest first.
  virtual Result<std::vector<JobFacts>> job_facts(
      const std::vector<std::string>& job_ids) const = 0;
  /// Adds to a running job's time limit, if it has one.
  virtual Result<void> extend_time_limit(const std::string& job_id, int minutes) const = 0;
  /// Every job that waits or runs.
  virtual Result<std::vector<QueuedJob>> queue() const = 0;
  virtual Result<void> move_start(const std::string& job_id, Instant start) const = 0;
  /// By id.
  virtual Result<std::map<std::string, JobInProgress>> jobs_in_progress() const = 0;
  /// Stops this job's processes, and no other job's. Its time limit stops with them.
  virtual Result<void> suspend(const std::string& job_id) const = 0;
  virtual Result<void> resume(const std::string& job_id) const = 0;
};

/// One for every kind.
using Schedulers = std::map<SchedulerKind, std::shared_ptr<const Scheduler>>;

}  // namespace joulepod
