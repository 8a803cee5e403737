#pragma once

#include "operation/gpu/gpu.hpp"
#include "operation/node/node_job.hpp"

namespace joulepod {

Claim claim_of_slice(const Gpu& board, const MigSlice& slice);
/// The boards or slices that a list of NVML indices and UUIDs names: "0-3,6", "GPU-1a2b", "MIG-…".
/// An empty list names every board.
Result<std::vector<Claim>> claims_named(const GpuSet& gpus, std::string_view list);

/// Whether two jobs have the same board, and not just different slices of it.
bool claims_overlap(const NodeJob& a, const NodeJob& b);

}  // namespace joulepod
