#pragma once

#include "apps/cli/doctor/doctor.hpp"

namespace joulepod {

/// Checks Slurm's config, hooks and plugin on this host, and the server's rights in Slurm.
void check_slurm(const Config& config, Checkups& checkups);

}  // namespace joulepod
