#pragma once

#include <span>

#include "operation/activity/activity_log.hpp"
#include "operation/node/state.hpp"

// What the activity log says of the node's jobs.

namespace joulepod {

struct GpuHold {
  /// The uptime at which the latest of its jobs began.
  Duration since;
  bool is_shared = false;
};

/// Empty for a GPU that no job has. A `run` inside another job counts only once that has gone.
std::optional<GpuHold> hold_on(const std::string& gpu, std::span<const NodeJob> jobs);

/// Null unless it has been sampled since its present job began.
const LoggedGpu* logged_gpu(const std::string& gpu, std::span<const NodeJob> jobs,
                            const ActivityLog& log);

CurrentActivity current_activity(const std::string& gpu, std::span<const NodeJob> jobs,
                                 const ActivityLog& log, Duration uptime);

/// Divides a job's usage of one GPU, which began at that uptime, among what the GPU did. Time and
/// host energy go by time, and GPU energy by the sampled power. The parts add up exactly.
std::vector<OpenRow> split_by_activity(const UsageRow& whole, Duration begin,
                                       const std::string& gpu, const LoggedGpu* logged);

/// Brings what each job's stay says of its GPUs up to date.
void note_gpu_use(std::vector<NodeJob>& jobs, const ActivityLog& log);

}  // namespace joulepod
