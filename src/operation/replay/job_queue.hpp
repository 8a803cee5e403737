#pragma once

#include "model/pod/cluster.hpp"
#include "model/site/signal.hpp"
#include "operation/replay/scenario.hpp"
#include "operation/replay/trace.hpp"

namespace joulepod {

struct Schedule {
  /// When each of the trace's jobs ran. Empty for one that is impossible.
  std::vector<std::optional<Period>> runs;
  std::vector<ImpossibleJob> impossible;
  /// The whole cluster's, from the first submission to the last finish.
  StepSeries it_watts;
  /// Of GPUs while they held jobs.
  Energy busy_gpu_energy;
};

/// Runs the trace through a first-come, first-served queue with EASY backfill (Lifka 1995), from
/// event to event. A job starts when there are GPUs for it, and watts for its lowest allowed cap.
/// Clean starts need `grid`.
Schedule run_queue(const Trace& trace, const Cluster& cluster, const Scenario& scenario,
                   const Signal* grid);

}  // namespace joulepod
