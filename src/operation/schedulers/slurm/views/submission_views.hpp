#pragma once

#include "base/formats/json.hpp"
#include "operation/schedulers/slurm/sbatch.hpp"

namespace joulepod {

/// There is no id after a dry run.
std::string submission_text(const Submission& submission, const std::optional<std::string>& job_id);
Json submission_json(const Submission& submission, const std::optional<std::string>& job_id,
                     const Warnings& warnings);

}  // namespace joulepod
