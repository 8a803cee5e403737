#pragma once

#include "operation/ledger/imported_usage.hpp"
#include "operation/ledger/run.hpp"

// The parts of a metered run that no meter saw, as after a node was re-imaged under it.

namespace joulepod {

struct UnseenPart {
  std::string node;
  /// What to estimate it by, as if it were a job of its own.
  ImportedJob job;
};

/// The job, to be estimated at the mean power of what was seen of it, if anything was.
ImportedJob with_power_of(ImportedJob job, const Amounts& seen, const std::string& gpu_model);

/// The nodes of its list that have no stay.
std::vector<std::string> silent_nodes(const Run& run);

/// The rest of each stay that was lost, and all of the run on its silent nodes once it is settled.
/// An imported run's silent nodes are left to the import. `seen` is the sum of the run's metered
/// usage whose energy is known: the estimates have its mean power.
std::vector<UnseenPart> unseen_parts(const Run& run, const Amounts& seen,
                                     const std::string& gpu_model);

}  // namespace joulepod
