#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/core/result.hpp"
#include "base/core/time.hpp"
#include "operation/schedulers/job_kind.hpp"

namespace joulepod {

/// A job on one of its nodes.
struct JobOnNode {
  std::string job_id;
  uid_t uid = 0;
  std::string node;
  JobHandle handle;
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
  /// Its begin time. Empty for a job that is held, or waits for another.
  std::optional<Instant> eligible;
  std::optional<Instant> started;
  /// For an array that runs in rounds, of them all.
  std::optional<Duration> time_limit;
  std::optional<StartTerms> terms;
};

/// All that the agent and the server ask of whatever runs jobs. Any thread may call it.
///
/// The other direction needs no interface: a scheduler says which GPUs a job has, and who owns it,
/// by handing a `NodeJob` to `admit_job` when it starts, and calls `finish_job` when it ends.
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

  /// Adds to a running job's time limit, if it has one.
  virtual Result<void> extend_time_limit(const std::string& job_id, int minutes) const = 0;
  /// Every job that waits or runs.
  virtual Result<std::vector<QueuedJob>> queue() const = 0;
  virtual Result<void> move_start(const std::string& job_id, Instant start) const = 0;
};

/// One for every kind.
using Schedulers = std::map<SchedulerKind, std::shared_ptr<const Scheduler>>;

}  // namespace joulepod
