#pragma once

#include "operation/node/claims.hpp"
#include "operation/node/node.hpp"

// The edits that can be made to a node's requests.

namespace joulepod {

/// Scheduled jobs have priority. A `joulepod run` that has any of the job's GPUs loses its request,
/// and only observes from then on.
void give_way_to_job(NodeState& state, NodeJob& run, const NodeJob& scheduled);

/// Adds a job that `scheduler` has started. It may be called twice for one attempt, as after a
/// crash. Other jobs on its GPUs give way, or are ended if the node shows no sign of them.
void admit_job(NodeView& view, NodeJob job, const Scheduler& scheduler);
/// Adds a job without regard to other jobs.
void start_job(NodeView& view, NodeJob job);

enum class Ending { reported, estimated };
/// Also ends any `joulepod run` inside it.
void finish_job(NodeState& state, NodeJob& job, Ending ending);

/// Sets the job's request. If that is refused, it records why and keeps the old one. With
/// `by_user`, `enabled` and `allowed_users` of the config apply.
void request_for_job(NodeView& view, NodeJob& job, std::string_view profile, OriginKind origin,
                     bool by_user);

/// The job asks for nothing any more.
void drop_request(NodeState& state, NodeJob& job);

Result<void> set_node_profile(NodeView& view, std::string_view gpus, const ProfileName& profile,
                              bool locked);
Result<void> clear_node_profile(NodeView& view, std::string_view gpus);
/// Drops or puts aside every request on the GPUs. Jobs go on being metered.
Result<void> restore_baseline(NodeView& view, std::string_view gpus);
/// Makes each GPU's own default its baseline.
Result<void> reset_baseline(NodeView& view, std::string_view gpus);
void mark_all_pending(NodeView& view);
/// Drops the budget caps, and ignores new ones until `clear_node_profile` or a reboot. The caller
/// must also restore every GPU.
void lift_budget(NodeView& view);
/// Applies the server's policy. Its budget caps replace the node's only if their serial is higher.
void adopt_policy(NodeView& view, const NodePolicy& policy);

ProfileName profile_in_force(const NodeState& state, const std::string& gpu);

}  // namespace joulepod
