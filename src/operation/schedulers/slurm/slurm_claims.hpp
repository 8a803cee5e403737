#pragma once

#include "operation/node/claims.hpp"
#include "operation/schedulers/slurm/hook_environment.hpp"
#include "operation/schedulers/slurm/slurm_config.hpp"

namespace joulepod {

struct SlurmClaims {
  std::vector<Claim> claims;
  /// One for each GPU that cannot be found. That does not keep the job from the others.
  std::vector<std::string> failures;
  /// Other live jobs may have the same devices.
  bool shared = false;
};

/// The boards and slices behind the indices and UUIDs that Slurm gave a job.
Result<SlurmClaims> slurm_claims(const GpuSet& gpus, const HookEnvironment& hook,
                                 const SlurmConfig& slurm, const std::string& node);

}  // namespace joulepod
