#pragma once

#include "operation/node/arbitration.hpp"

namespace joulepod {

/// Its speed is relative to the same work on a GPU with nothing set. A native profile counts as its
/// emulation.
OperatingPoint point_under(const GpuSetting& setting, const PowerCurve& curve, Work work);
double speed_under(const GpuSetting& setting, const PowerCurve& curve, Work work);

/// The setting, eased just so far that the work takes at most `slowdown_limit` longer than at the
/// baseline.
GpuSetting eased_to_limit(GpuSetting setting, double slowdown_limit, Work work,
                          const GpuFacts& gpu);

}  // namespace joulepod
