#pragma once

#include "operation/ledger/usage.hpp"

// A run is one attempt of one job, on all its nodes.

namespace joulepod {

/// A run's stay on one node, as a ledger has it.
struct RunStay {
  std::int64_t id = 0;
  /// In the ledger. The stay's own `node` is its scheduler's name for that.
  std::string node;
  JobStay stay;
  /// It is unfinished, and its node is not expected to say more of it.
  bool lost = false;

  [[nodiscard]] bool is_running() const { return !stay.finished && !lost; }
};

struct Run {
  std::int64_t id = 0;
  std::string job_id;
  /// Its id as an array's task or a heterogeneous job's part: "7_1", "11+1".
  std::optional<std::string> alias;
  std::string cluster;
  std::string name;
  JobOwner owner;
  /// Empty for a job that was imported without dates.
  std::optional<Period> period;
  /// Slurm's word, where that is known.
  std::string state;
  /// Slurm's word is final, and so is the period's end.
  bool end_confirmed = false;
  /// All its nodes, where that is known.
  std::string node_list;
  /// It is over, and its nodes have had time to report.
  bool settled = false;
  /// Set if it was imported.
  std::optional<double> imported_gpus;
  std::vector<RunStay> stays;

  /// Whether `wanted` is its id, or that of its array or heterogeneous job.
  [[nodiscard]] bool answers_to(const std::string& wanted) const;
  [[nodiscard]] bool is_running() const;
  /// How far a stay's node had its clock ahead, if it shares no time with the run. Otherwise zero.
  [[nodiscard]] Duration clock_error_of(const JobStay& stay) const;
  /// By the run's own clock.
  [[nodiscard]] Instant end_of(const JobStay& stay) const {
    return stay.end - clock_error_of(stay);
  }
  /// A node has seen it end, and none has seen it since.
  [[nodiscard]] bool was_seen_to_end() const;
};

/// What has been learnt of a run from elsewhere than its meters.
struct RunNews {
  std::int64_t run = 0;
  /// What is empty stays as it is.
  std::optional<std::string> alias, name, state;
  std::optional<Instant> confirmed_end;
  std::vector<std::int64_t> lost_stays;
  /// Stays that are still unfinished are lost too, and nodes that said nothing are estimated.
  bool settled = false;
  /// Nothing more is to be learnt of it.
  bool complete = false;
};

/// sacct rounds down to seconds, and nodes' clocks and prologs are not quite together.
inline constexpr Duration run_slack = 2 * units::s;

/// Whether two records of one run are so far apart that a clock was wrong.
inline bool are_far_apart(Period one, Period other) {
  return std::max(one.begin - other.end, other.begin - one.end) > units::min;
}

}  // namespace joulepod
