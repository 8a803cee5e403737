#pragma once

#include <limits>
#include <map>
#include <queue>

#include "model/pod/cluster.hpp"
#include "operation/budget/policy.hpp"
#include "operation/replay/scenario.hpp"
#include "operation/replay/trace.hpp"

namespace joulepod {

inline constexpr Instant never{std::numeric_limits<double>::infinity() * units::s};

/// Hosts and network. A replay keeps every node on, so that a longer schedule pays for them.
Power fixed_power(const Cluster& cluster);
Power idle_cluster_power(const Cluster& cluster);

/// The progress and power of the jobs on a simulated cluster.
///
/// Jobs that the policy cannot tell apart form a class, which it sees as one job. A class has one
/// clock of work done, so that a new cap costs the same however many jobs it changes.
class RunningJobs {
 public:
  RunningJobs(const Cluster& cluster, const Scenario& scenario, Instant now);

  std::size_t class_of(const TraceJob& job);
  [[nodiscard]] const BudgetJob& terms_of(std::size_t job_class) const { return terms_[job_class]; }

  void start(std::size_t index, std::size_t job_class, const TraceJob& job);
  /// Runs the policy, and returns the cluster's IT power under its caps.
  Power set_caps();
  [[nodiscard]] Instant next_finish() const;
  /// Up to `next_finish` at most. Returns the indexes of the jobs that end at `t`.
  std::vector<std::size_t> advance_to(Instant t);

  /// What the busy GPUs have drawn so far.
  [[nodiscard]] Energy busy_energy() const { return busy_energy_; }

 private:
  struct Ending {
    Duration at_work;
    std::size_t index = 0;
    int gpus = 0;

    auto operator<=>(const Ending&) const = default;
  };
  struct Progress {
    Duration work;
    double speed = 1;
    std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
  };

  [[nodiscard]] Instant finish_in(const Progress& progress) const;

  const Scenario& scenario_;
  Instant now_;
  BudgetLimit limit_;
  /// By kind of work, and whether it is under MAX-Q.
  std::map<std::pair<Work, bool>, SpeedLadder> ladders_;
  /// By ladder, protection and promised rung.
  std::map<std::tuple<const SpeedLadder*, bool, int>, std::size_t> classes_;
  std::vector<BudgetJob> terms_;
  std::vector<Progress> progress_;
  Power busy_power_;
  Energy busy_energy_;
};

}  // namespace joulepod
