#pragma once

#include "operation/node/node.hpp"

// What one user may see of a node whose jobs are private.

namespace joulepod {

/// Takes out other users' jobs, and every mention of them.
void hide_other_jobs(NodeReport& report, uid_t viewer);

/// Leaves of other users' jobs only what decides the GPUs' settings, under ids that say nothing,
/// and takes out all usage.
void hide_other_jobs(NodeState& state, uid_t viewer);

}  // namespace joulepod
