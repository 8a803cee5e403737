#pragma once

#include "operation/schedulers/kubernetes/owner.hpp"

namespace joulepod {

/// What the server needs of an unfinished Job to choose starts.
struct JobObject {
  Owner owner;
  Instant created;
  /// Of all the pods that may run at once.
  int gpus = 0;
  std::optional<Duration> time_limit;
  std::optional<Instant> started;
  bool is_suspended = false;

  /// It was created suspended with a deadline, and nobody has resumed it since.
  bool is_held = false;
  bool is_kueues = false;
  std::string finish_by;
  /// The start that the server has noted on it.
  std::optional<Instant> starts_at;

  bool operator==(const JobObject&) const = default;
};

/// Empty for a Job that has finished, or has neither GPUs nor a deadline.
std::optional<JobObject> parse_job_object(const JsonInput& job);

}  // namespace joulepod
