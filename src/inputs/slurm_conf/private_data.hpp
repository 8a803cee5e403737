#pragma once

#include <optional>
#include <string>

namespace joulepod {

/// Whether this slurm.conf's PrivateData hides users' jobs from one another. Empty if the file, or
/// one that it includes, cannot be read.
std::optional<bool> slurm_hides_jobs(const std::string& slurm_conf);

}  // namespace joulepod
