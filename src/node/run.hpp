#pragma once

#include "node/job_control.hpp"

namespace joulepod {

struct RunCommand {
  std::vector<std::string> words;
  /// Keeps stdout free for the receipt.
  bool output_to_stderr = false;
};

struct RunOutcome {
  /// The command's own, or 1 if that is 0 and a GPU could not be restored.
  int status = 0;
  NodeJob job;
  /// Holds the ledger that has the run.
  std::string state_dir;
  NodeReport begun;
};

/// Applies the profile, runs the command as the user who asked, and restores. `tell` is given each
/// thing that the user should hear as it happens.
Result<RunOutcome> run_under_profile(Config config, JobRequest request, const RunCommand& command,
                                     const std::function<void(const std::string&)>& tell);

/// Where a user with no right to the node's state keeps what `run --observe` measures.
std::string personal_state_dir();

}  // namespace joulepod
