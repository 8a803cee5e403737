#pragma once

#include <map>

#include "base/core/step_series.hpp"
#include "operation/budget/status.hpp"
#include "operation/schedulers/scheduler.hpp"
#include "operation/starts/clean_start.hpp"

namespace joulepod {

struct StartMove {
  DeferredJob job;
  /// The start that Slurm has for it now.
  Instant had;
};

/// A start for each job that opted in and whose begin time has not come. `outlook` is the grid's
/// intensity from now on, and empty where the site has no grid.
std::vector<StartMove> plan_starts(std::span<const QueuedJob> queue,
                                   const std::optional<StepSeries>& outlook, StartBook book,
                                   Instant now);

/// By job id, the start that the server left each job with.
using LeftStarts = std::map<std::string, Instant>;

/// Whoever else has set a job's start has the last word: such jobs lose their terms in `queue`.
/// Returns what tells them apart next time. job_submit.lua sets no start after
/// `latest_first_start`, but for one that the job asked for.
LeftStarts leave_others_starts(std::span<QueuedJob> queue, const LeftStarts& left,
                               Instant latest_first_start);

}  // namespace joulepod
