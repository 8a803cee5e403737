#pragma once

#include "operation/activity/activity_log.hpp"
#include "operation/node/state.hpp"

// The meter's rows, from their first joule to the outbox.

namespace joulepod {

/// Rows that differ only in activity get one period, so that a job's power over a bucket is what it
/// would be without that split.
void add_open_row(std::vector<OpenRow>& rows, OpenRow row);

/// Ends every row. They go to the outbox, but for those of pauses.
void close_rows(NodeState& state);

/// Ends only the rows of jobs that have finished, and those of no job. A node may have hundreds of
/// small jobs with no GPU, and each would get a row whenever another starts or ends.
void close_rows_of_finished(NodeState& state);

/// Gives the rows of pauses that have ended, or have lasted long enough, their activity. Those that
/// were closed go to the outbox.
void settle_pauses(NodeState& state, const ActivityLog& log, Duration uptime);

}  // namespace joulepod
