#pragma once

#include "operation/node/node.hpp"
#include "operation/schedulers/slurm/hook_environment.hpp"
#include "operation/schedulers/slurm/slurm_config.hpp"

namespace joulepod {

enum class Hook { prolog, epilog };

struct HookOutcome {
  /// What went wrong. It is in the log too.
  std::vector<std::string> problems;
  /// Only fail_on_error lets a hook fail, since Slurm then drains the node.
  int status = 0;
};

/// Does a hook's work in a child process, and returns in time whatever becomes of that.
HookOutcome run_hook(Hook hook, const NodeSettings& settings);

/// The edit that a prolog makes.
Result<void> admit_slurm_job(NodeView& view, const HookEnvironment& hook, const SlurmConfig& slurm);

}  // namespace joulepod
