#pragma once

#include <string>

#include "base/core/result.hpp"

namespace joulepod {

/// Adds KEY=VALUE words to the AdminComment of a finished job's latest attempt, in place of earlier
/// words with the same keys. slurmctld changes no finished job, so it needs slurmdbd, and a Slurm
/// administrator.
Result<void> add_to_admin_comment(const std::string& job_id, const std::string& words);

}  // namespace joulepod
