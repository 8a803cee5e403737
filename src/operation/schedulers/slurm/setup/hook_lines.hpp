#pragma once

#include "inputs/slurm_conf/conf_file.hpp"
#include "operation/schedulers/slurm/setup/release.hpp"

namespace joulepod {

/// A Prolog or Epilog line of slurm.conf.
struct HookLine {
  ConfLine line;
  /// A path or a pattern, as it is written.
  std::string value;
  /// The same from the root. A relative one starts in slurm.conf's folder.
  std::string path;

  /// Whether a script that it names here calls joulepod.
  bool calls_joulepod = false;
  /// Whether it names any file here. Slurm drains a node on which it does not.
  bool has_files = false;
};

/// The lines that Slurm acts on, in the order in which it runs them. `hook` is in lower case.
/// An unknown release is taken to run them all.
std::vector<HookLine> hook_lines(const std::string& slurm_conf, const std::vector<ConfLine>& conf,
                                 const std::string& hook, std::optional<SlurmRelease> release);

/// Whether the prolog runs on every node when the job is allocated.
bool prolog_runs_at_allocation(const std::vector<ConfLine>& conf);

}  // namespace joulepod
