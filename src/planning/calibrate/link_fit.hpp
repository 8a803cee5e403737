#pragma once

#include "inputs/hardware/calibration.hpp"
#include "model/pod/collective.hpp"

namespace joulepod {

/// Smaller messages measure the benchmark's own overhead, and a training step sends few of them.
inline constexpr Bytes least_fitted_message = units::GiB / 64;

/// The rows of a test that the model can be fitted to. Fails, with the reason, if there are none.
Result<std::vector<TimedCollective>> timed_collectives(const NcclResult& run,
                                                       const SystemSpec& system);

Duration predicted_time(const TimedCollective& timed, const SystemSpec& system,
                        const FabricConstants& constants);

/// Collectives inside one NVLink domain fit its share and latency. Wider ones then fit the
/// network's.
FabricConstants fit_links(const std::vector<TimedCollective>& timed, const SystemSpec& system,
                          FabricConstants constants);

}  // namespace joulepod
