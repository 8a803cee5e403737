#pragma once

#include "inputs/sacct/job_state.hpp"
#include "operation/ledger/usage.hpp"

// An attempt is one execution of a job, on all its nodes. A requeued job has several.

namespace joulepod {

/// Whether a scheduler has named the attempt by a UID, and not by a count of restarts. All its
/// stays are then one attempt, though they may come and go, and a node may have several.
inline bool is_elastic(std::string_view attempt) { return attempt.starts_with("uid:"); }

/// An attempt's stay on one node, as a ledger has it.
struct AttemptStay {
  std::int64_t id = 0;
  /// The ledger's name for the node. `stay.node` is the scheduler's.
  std::string node;
  JobStay stay;
  /// It is unfinished, and its node is not expected to report on it again.
  bool lost = false;

  [[nodiscard]] bool is_running() const { return !stay.finished && !lost; }
};

struct Attempt {
  std::int64_t id = 0;
  std::string job_id;
  /// Its id as an array's task or a heterogeneous job's part: "7_1", "11+1".
  std::optional<std::string> alias;
  std::string cluster;
  std::string name;
  JobOwner owner;
  /// Empty for a job that was imported without dates.
  std::optional<Period> period;
  /// From Slurm, where that is known.
  ReportedState state;
  /// Slurm has reported that it ended, so the state and the period's end are final.
  bool end_confirmed = false;
  /// All its nodes, where that is known.
  std::string node_list;
  /// It is over, and its nodes have had time to report.
  bool settled = false;
  /// Set if it was imported.
  std::optional<double> imported_gpus;
  /// How long it was held back for a cleaner grid.
  std::optional<Duration> deferred;
  std::vector<AttemptStay> stays;

  /// Whether `wanted` is its id, or that of its array or heterogeneous job.
  [[nodiscard]] bool has_id(const std::string& wanted) const;
  [[nodiscard]] bool is_running() const;
  [[nodiscard]] bool is_elastic() const {
    return !stays.empty() && joulepod::is_elastic(stays.front().stay.attempt);
  }
  /// Of its stays. For an elastic attempt, the most that they had at once.
  [[nodiscard]] double metered_gpus() const;
  /// Slurm's final state where that is known; otherwise `running` or `ended`.
  [[nodiscard]] ReportedState shown_state() const;
  /// How far the clock of a stay's node was ahead. Zero unless the stay is far from the period.
  [[nodiscard]] Duration clock_error_of(const JobStay& stay) const;
  /// Corrected for the error of its node's clock.
  [[nodiscard]] Instant end_of(const JobStay& stay) const {
    return stay.end - clock_error_of(stay);
  }
  /// A node has seen it end, and none has seen it since.
  [[nodiscard]] bool was_seen_to_end() const;
};

/// What has been learnt of an attempt from elsewhere than its meters.
struct AttemptUpdate {
  std::int64_t attempt = 0;
  /// What is empty stays as it is.
  std::optional<std::string> alias, name;
  std::optional<ReportedState> state;
  std::optional<Instant> confirmed_end;
  std::optional<Duration> deferred;
  std::vector<std::int64_t> lost_stays;
  /// Marks the stays that are still unfinished as lost, and has nodes with no stay estimated.
  bool settled = false;
  /// Nothing more is to be learnt of it.
  bool complete = false;
};

/// sacct rounds down to seconds, and nodes' clocks and prologs are not quite together.
inline constexpr Duration attempt_slack = 2 * units::s;

/// Whether two records of one attempt are so far apart that a clock was wrong.
inline bool are_far_apart(Period one, Period other) {
  return time_between(one, other) > units::min;
}

}  // namespace joulepod
