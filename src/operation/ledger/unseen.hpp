#pragma once

#include "operation/ledger/attempt.hpp"
#include "operation/ledger/imported_usage.hpp"

// The parts of a metered attempt that no meter saw, as after a node was re-imaged under it.

namespace joulepod {

struct UnseenPart {
  std::string node;
  /// What to estimate it by, as if it were a job of its own.
  ImportedJob job;
};

/// The job, to be estimated at the mean power of what was seen of it, if anything was.
ImportedJob with_power_of(ImportedJob job, const Amounts& seen, const std::string& gpu_model);

/// The nodes of its list that have no stay.
std::vector<std::string> silent_nodes(const Attempt& attempt);

/// The rest of each stay that was lost and, once the attempt is settled, its whole time on the
/// silent nodes. If it is imported, the import covers those nodes. `seen` is the sum of its metered
/// usage whose energy is known, and gives the estimates their power.
std::vector<UnseenPart> unseen_parts(const Attempt& attempt, const Amounts& seen,
                                     const std::string& gpu_model);

}  // namespace joulepod
