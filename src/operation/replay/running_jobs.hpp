#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "operation/budget/policy.hpp"
#include "operation/replay/job_speeds.hpp"

namespace joulepod {

/// How a job may be slowed.
enum class JobPacing {
  /// As the scenario and its own terms say.
  usual,
  without_max_q,
  like_protected,
};

/// The progress and power of the jobs on a simulated cluster.
///
/// Jobs that the policy cannot tell apart form a class, which it sees as one job. A class has one
/// clock of work done and one of time lost, so that a new cap costs the same however many jobs it
/// changes.
class RunningJobs {
 public:
  /// All must outlive it.
  RunningJobs(const Trace& trace, const Cluster& cluster, const Scenario& scenario, Instant now);

  /// The lowest cap that the job's terms allow.
  Power promised_cap(std::size_t job, JobPacing pace);

  /// Once caps have cost the job `may_lose`, `advance_to` says so.
  void start(std::size_t job, std::optional<Duration> may_lose);
  void set_pace(std::size_t job, JobPacing pace);
  /// Runs the policy, and returns the cluster's IT power under its caps.
  Power set_caps(int nodes_asleep);

  struct Changes {
    std::vector<std::size_t> ended;
    std::vector<std::size_t> out_of_slack;
  };
  [[nodiscard]] Instant next_change() const;
  /// Up to `next_change` at most.
  Changes advance_to(Instant t);

  /// What the busy GPUs have drawn so far.
  [[nodiscard]] Energy busy_energy() const { return busy_energy_; }

 private:
  /// Jobs by the reading of a class's clock at which they are due.
  using DueJobs = std::set<std::pair<Duration, std::size_t>>;
  struct JobClass {
    const JobSpeeds* speeds = nullptr;
    double speed = 1;
    Duration work;
    Duration lost;
    DueJobs endings;
    DueJobs slack_endings;
    /// At full speed, the mean power that its GPUs draw for working, and for the rest of the time.
    Power working;
    Power not_working;
  };
  struct Membership {
    std::size_t job_class = 0;
    Duration ends_at_work;
    std::optional<Duration> slack_ends_at_loss;
  };

  std::size_t class_of(std::size_t job, JobPacing pace);
  void join(std::size_t job, std::size_t job_class, Duration work_left);
  void leave(std::size_t job);
  /// `sign` is 1 to add the job's GPUs and power to its class, and -1 to take them out.
  void count(std::size_t job, int sign);
  [[nodiscard]] Power counted_idle_power(const BudgetLimit& limit, int nodes_asleep) const;
  [[nodiscard]] Instant next_ending(const JobClass& job_class) const;
  [[nodiscard]] Instant next_slack_ending(const JobClass& job_class) const;

  const std::vector<TraceJob>& jobs_;
  const Cluster& cluster_;
  const Scenario& scenario_;
  Instant now_;
  Power fixed_power_;
  int idle_gpus_;
  SpeedsByKind speeds_;
  /// By speeds, protection and promised rung.
  std::map<std::tuple<const JobSpeeds*, bool, int>, std::size_t> class_indexes_;
  std::vector<JobClass> classes_;
  /// For each class.
  std::vector<BudgetJob> terms_;
  /// For each job.
  std::vector<Membership> memberships_;
  Power busy_power_;
  Energy busy_energy_;
};

}  // namespace joulepod
