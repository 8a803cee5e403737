#pragma once

#include "operation/node/local_node.hpp"
#include "operation/node/user_query.hpp"

// Requests that users make about their own jobs. They go to the agent, unless the caller may write
// the node's state.

namespace joulepod {

enum class JobAction { set_profile, clear_profile, begin_run, meter_run, end_run };

inline constexpr std::array<Named<JobAction>, 5> job_action_names{
    {{"set_profile", JobAction::set_profile},
     {"clear_profile", JobAction::clear_profile},
     {"begin_run", JobAction::begin_run},
     {"meter_run", JobAction::meter_run},
     {"end_run", JobAction::end_run}}};
constexpr const auto& names_of(JobAction /*value*/) { return job_action_names; }

struct JobRequest {
  JobAction action = JobAction::set_profile;
  /// The job to change or to end; for `begin_run`, the job that it may be inside.
  std::string job_id;
  std::optional<ProfileName> profile;
  /// For `begin_run`.
  std::optional<double> max_slowdown;
  /// For `begin_run`: the GPUs that were named, and failing that those that CUDA would see.
  std::string gpus;
  std::string visible_gpus;
  std::string name;
  bool observe = false;
  bool dry_run = false;
  /// For `begin_run` under `observe`: only the host is metered, even where there are GPUs.
  bool without_gpus = false;
};

void fields(auto& field, Like<JobRequest> auto& request) {
  field("action", request.action);
  field("job_id", request.job_id);
  field("profile", request.profile);
  field("max_slowdown", request.max_slowdown);
  field("gpus", request.gpus);
  field("visible_gpus", request.visible_gpus);
  field("name", request.name);
  field("observe", request.observe);
  field("dry_run", request.dry_run);
  field("without_gpus", request.without_gpus);
}

struct Requester {
  uid_t uid = 0;
  int pid = 0;
  /// May act on any job and any GPU.
  bool privileged = false;
  bool through_agent = false;
  /// Is among the config's run_users.
  bool may_run_outside_jobs = false;
  /// Replies leave out other users' jobs.
  bool sees_only_own_jobs = false;
};

/// The `joulepod run` or Slurm job that this process is inside, by its environment. Empty if there
/// is none.
std::string enclosing_job_id();

Result<NodeReport> serve_job_request(Node& node, const JobRequest& request, const Requester& from);

/// The agent's side of the socket: a line of JSON for a line of JSON.
std::string answer_job_request(Node& node, const std::string& line, const Requester& from);

/// Serves the request here if the caller may write the state, and asks the agent otherwise.
Result<NodeReport> submit_job_request(LocalNode& local, const JobRequest& request);

}  // namespace joulepod
