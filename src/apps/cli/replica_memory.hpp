#pragma once

#include <optional>
#include <string>
#include <vector>

// By default Slurm gives a job all of its node's memory. Replicas that were planned to share a node
// would then run one after another, and miss their deadline.
namespace joulepod {

/// sbatch's `--mem` for a replica that has `share` of a node's GPUs. Empty where Slurm needs none
/// or cannot be asked, and where the user's options, script or environment ask for memory
/// themselves.
std::optional<std::string> replica_memory_option(double share,
                                                 const std::vector<std::string>& options,
                                                 const std::string& script);

}  // namespace joulepod
