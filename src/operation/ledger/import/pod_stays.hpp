#pragma once

#include <string>
#include <vector>

#include "operation/ledger/gpu_hosts.hpp"
#include "operation/ledger/import/telemetry.hpp"
#include "operation/ledger/store.hpp"

// From the samples that name a pod to the times that it had GPUs. Nothing else tells of its life.

namespace joulepod {

struct PodStay {
  std::string job_id;
  /// Of one of its GPUs, with the time that this was sampled.
  GpuHost host;
  std::string gpu_model;
  Period period;
  /// Of a board that it shared, the least part that it had, so that no board is given out twice.
  double gpus = 0;
};

/// The stays on one GPU within `window`. The samples of a pod that had only a part of the board
/// lose its name, so that their energy is shared out by GPU time.
std::vector<PodStay> take_pod_stays(GpuSeries& series, const GpuHost& host, Period window);

/// Joins a pod's stays on one node that overlap or touch.
std::vector<PodStay> join_pod_stays(std::vector<PodStay> stays);

/// What to store for `stay`. An earlier import may have had another part of the pod's life, which
/// storing only this part would drop.
std::vector<PodStay> with_stored_stays(PodStay stay, LedgerSnapshot& ledger);

}  // namespace joulepod
