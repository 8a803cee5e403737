#pragma once

#include "operation/node/claims.hpp"
#include "operation/node/node.hpp"

// The edits that can be made to a node's requests.

namespace joulepod {

/// A scheduler's GPUs are its own to give. A run that has some of the job's only looks on from
/// here.
void give_way_to_job(NodeState& state, NodeJob& run, const NodeJob& scheduled);

/// For a job that `scheduler` has started. It may be said twice, as after a crash. Other jobs on
/// its GPUs give way, or are ended if nothing shows of them.
void admit_job(NodeView& view, NodeJob job, const Scheduler& scheduler);
/// The same, with no regard to other jobs.
void start_job(NodeView& view, NodeJob job);

enum class Ending { reported, estimated };
/// Also ends the runs inside it.
void finish_job(NodeState& state, NodeJob& job, Ending ending);

/// Sets the job's request, or its refusal and leaves the request as it was. `by_user` puts it under
/// the config's switches.
void request_for_job(NodeView& view, NodeJob& job, std::string_view profile, OriginKind origin,
                     bool by_user);

Result<void> set_node_profile(NodeView& view, std::string_view gpus, const ProfileName& profile,
                              bool locked);
Result<void> clear_node_profile(NodeView& view, std::string_view gpus);
/// Drops or puts aside every request on the GPUs. Jobs go on being metered.
Result<void> restore_baseline(NodeView& view, std::string_view gpus);
/// Makes each GPU's own default its baseline.
Result<void> reset_baseline(NodeView& view, std::string_view gpus);
void mark_all_pending(NodeView& view);
/// Until `clear_node_profile` or a reboot, the node takes no new one. Restore every GPU with it.
void lift_budget(NodeView& view);
/// Of two ceilings, the one with the higher serial stays.
void adopt_policy(NodeView& view, const NodePolicy& policy);

ProfileName profile_in_force(const NodeState& state, const std::string& gpu);

}  // namespace joulepod
