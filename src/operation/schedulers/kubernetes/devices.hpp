#pragma once

#include <map>

#include "base/formats/json.hpp"
#include "operation/node/claims.hpp"

// From Kubernetes' names for devices to boards and slices.

namespace joulepod {

/// The UUID of each device, by `dra_device_name`.
using DraDevices = std::map<std::string, std::string>;
/// Empty for a ResourceSlice of another driver.
std::optional<DraDevices> parse_resource_slice(const JsonInput& slice);

/// Whether other pods may have the same board or slice, by time-slicing or MPS.
bool is_replica(std::string_view device);
bool is_whole_board(std::string_view device);

Result<Claim> claim_of_device(const GpuSet& gpus, std::string_view device);

}  // namespace joulepod
