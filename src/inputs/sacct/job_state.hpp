#pragma once

#include <string>
#include <string_view>

namespace joulepod {

/// The states of sacct(1), and three that are not Slurm's.
enum class JobState {
  /// The source gives no state.
  unstated,
  pending,
  running,
  suspended,
  completed,
  cancelled,
  failed,
  timeout,
  node_fail,
  preempted,
  boot_fail,
  deadline,
  out_of_memory,
  requeued,
  resizing,
  revoked,
  /// The nodes saw the job end, and Slurm has not said how.
  ended,
  /// A state that is not in this list, as of a later Slurm. It is taken as final.
  other,
};

/// A state with its source's own text, which is what is stored and shown: "CANCELLED by 1000".
struct ReportedState {
  JobState value = JobState::unstated;
  std::string text;

  bool operator==(const ReportedState&) const = default;
};

ReportedState parse_job_state(std::string_view text);
/// With its usual name as the text. `state` must not be `other`.
ReportedState reported_as(JobState state);

/// It has started, and has not ended.
constexpr bool is_in_progress(JobState state) {
  return state == JobState::running || state == JobState::suspended;
}
constexpr bool is_unfinished(JobState state) {
  return state == JobState::pending || is_in_progress(state);
}
/// It has ended, and is not known to have failed or to have been stopped.
constexpr bool ended_normally(JobState state) {
  return state == JobState::completed || state == JobState::ended;
}

}  // namespace joulepod
