#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "base/core/time.hpp"
#include "operation/schedulers/scheduler.hpp"

namespace joulepod {

/// Asks the controller, and then sacct about the jobs that the controller has forgotten or has
/// requeued. A job has an entry for each attempt, the earliest first. An id that Slurm does not
/// know, or that is no number, has none. With PrivateData=jobs, only an operator learns of others'
/// jobs.
///
/// A site with no accounting is no error. If one of the two fails, the result is what the other
/// knows, and an error only if that is nothing; so ask again later about the ids that are missing.
Result<std::vector<JobFacts>> ask_job_facts(const std::vector<std::string>& job_ids);

}  // namespace joulepod
