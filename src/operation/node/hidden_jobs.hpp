#pragma once

#include "operation/node/node.hpp"

// What one user may see of a node whose jobs are private.

namespace joulepod {

/// Takes out other users' jobs, and every mention of them.
void hide_other_jobs(NodeReport& report, uid_t viewer);

/// Reduces other users' jobs to what decides the GPUs' settings, gives them anonymous ids, and
/// removes all usage.
void hide_other_jobs(NodeState& state, uid_t viewer);

}  // namespace joulepod
