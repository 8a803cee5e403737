#pragma once

#include "base/core/result.hpp"
#include "base/core/time.hpp"

// Slurm's commands read a date in the time zone of the process.

namespace joulepod {

/// "2024-07-07T04:00:00"
std::string local_clock_time(Instant t);
/// As `parse_time`, but a date with no zone is local, as it is for sbatch's --begin.
Result<Instant> parse_local_time(std::string_view text, Instant now);

}  // namespace joulepod
