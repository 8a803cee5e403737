#pragma once

#include <string>
#include <vector>

#include "planning/serving/planner.hpp"

namespace joulepod {

/// A job array with one replica in each task. Holds under TZ=UTC.
std::vector<std::string> sbatch_options(const ServingOutcome& outcome,
                                        const ServingRequest& request, Instant now);

/// How to start the workers of one kind.
struct EngineLaunch {
  /// "vllm serve". The model's name or path follows it, and then the flags.
  std::string command;
  /// "prefill" or "decode"; empty without pools.
  std::string role;
  /// How many of them one replica has.
  int workers = 1;
  /// Each with its value, quoted for a shell.
  std::vector<std::string> flags;
};

/// For the job's engine: one entry, or with pools that of prefill and that of decode.
std::vector<EngineLaunch> engine_launch(const ReplicaSetup& setup);

/// Sentences on what those commands leave to the user.
std::vector<std::string> launch_notes(const ReplicaSetup& setup);

/// One replica's flags, each with its value. Empty if one command of that engine cannot give the
/// layout.
std::vector<std::string> trtllm_flags(const ReplicaSetup& setup);
std::vector<std::string> vllm_flags(const ReplicaSetup& setup);

}  // namespace joulepod
