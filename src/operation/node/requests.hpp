#pragma once

#include "operation/node/node.hpp"

// The edits that can be made to a node's requests.

namespace joulepod {

Claim claim_of_slice(const Gpu& board, const MigSlice& slice);
/// The boards or slices that a list of NVML indices and UUIDs names: "0-3,6", "GPU-1a2b", "MIG-…".
/// An empty list names every board.
Result<std::vector<Claim>> claims_named(const GpuSet& gpus, std::string_view list);

/// Whether two jobs have the same board, and not just different slices of it.
bool claims_overlap(const NodeJob& a, const NodeJob& b);

/// Slurm's GPUs are Slurm's to give. A run that has some of the job's only looks on from here.
void give_way_to_slurm(NodeState& state, NodeJob& run, const NodeJob& slurm_job);

void start_job(NodeView& view, NodeJob job);

enum class Ending { reported, estimated };
/// Also ends the runs inside it.
void finish_job(NodeState& state, NodeJob& job, Ending ending);

/// Sets the job's request, or its refusal and leaves the request as it was. `by_user` puts it under
/// the config's switches.
void request_for_job(NodeView& view, NodeJob& job, std::string_view profile, std::string origin,
                     bool by_user);

Result<void> set_node_profile(NodeView& view, std::string_view gpus, std::string_view profile,
                              bool locked);
Result<void> clear_node_profile(NodeView& view, std::string_view gpus);
/// Drops or puts aside every request on the GPUs. Jobs go on being metered.
Result<void> restore_baseline(NodeView& view, std::string_view gpus);
/// Makes each GPU's own default its baseline.
Result<void> reset_baseline(NodeView& view, std::string_view gpus);
void unsettle_all(NodeView& view);
/// Until `clear_node_profile` or a reboot, the node takes no new one. Restore every GPU with it.
void lift_ceiling(NodeView& view);
/// Of two ceilings, the one with the higher serial stays.
void adopt_policy(NodeView& view, const NodePolicy& policy);

std::string profile_in_force(const NodeState& state, const std::string& gpu);

}  // namespace joulepod
