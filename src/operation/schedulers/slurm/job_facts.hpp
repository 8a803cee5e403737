#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "base/core/time.hpp"
#include "inputs/sacct/job_state.hpp"

namespace joulepod {

/// What Slurm knows of one attempt of a job, and does not pass to a node's hooks.
struct JobFacts {
  std::string cluster;
  /// Slurm's raw numeric id.
  std::string job_id;
  /// "7_1" for a task of an array, and "11+1" for a part of a heterogeneous job.
  std::optional<std::string> alias;
  std::string name;
  /// As sacct names it, without the user who cancelled it.
  ReportedState state;
  /// Empty while it waits.
  std::optional<Instant> start;
  /// Set once it has finished.
  std::optional<Instant> end;
};

/// Asks the controller, and then sacct about the jobs that the controller has forgotten or has
/// requeued. A job has an entry for each attempt, the earliest first. An id that Slurm does not
/// know, or that is no number, has none. With PrivateData=jobs, only an operator learns of others'
/// jobs.
///
/// A site with no accounting is no error. If one of the two fails, the result is what the other
/// knows, and an error only if that is nothing; so ask again later about the ids that are missing.
Result<std::vector<JobFacts>> ask_job_facts(const std::vector<std::string>& job_ids);

}  // namespace joulepod
