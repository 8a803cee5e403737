#pragma once

#include "operation/node/reconciler.hpp"

namespace joulepod {

/// Records on the job what slows it without its user having asked, and the time that it loses by
/// that. `curve_of` takes an index into `gpus`.
void record_slowdown(NodeJob& job, const std::vector<GpuStatus>& gpus,
                     const std::function<PowerCurve(std::size_t)>& curve_of, const Moment& now);

}  // namespace joulepod
