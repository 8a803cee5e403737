#include "operation/schedulers/local/job_requests.hpp"

#include <sched.h>

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/os/local_socket.hpp"
#include "base/os/users.hpp"
#include "operation/node/hidden_jobs.hpp"
#include "operation/node/host_sensors.hpp"
#include "operation/node/requests.hpp"

namespace joulepod {
namespace {

struct AgentReply {
  std::optional<NodeReport> report;
  std::string error;
  bool bad_input = false;
};

void fields(auto& field, Like<AgentReply> auto& reply) {
  field("report", reply.report);
  field("error", reply.error);
  field("bad_input", reply.bad_input);
}

bool may_act_on(const NodeJob& job, const Requester& from) {
  return from.privileged || job.uid == from.uid;
}

Result<NodeJob*> own_job(NodeView& view, const std::string& id, const Requester& from) {
  std::vector<NodeJob*> found;
  for (NodeJob& job : view.state.jobs) {
    if (!job.stay.finished && may_act_on(job, from) && (id.empty() || job.id() == id))
      found.push_back(&job);
  }
  if (found.size() > 1) return bad_input("you have several jobs on this node; name one with --job");
  if (found.empty()) {
    return failure("you have no job{} on this node, and only root sets a node's own profile",
                   id.empty() ? "" : ' ' + quote(id));
  }
  view.report.job_id = found.front()->id();
  return found.front();
}

Result<void> ask_for_profile(NodeView& view, NodeJob& job, const ProfileName& profile,
                             OriginKind origin, const Requester& from) {
  // The name has come through a socket, from any user.
  TRY(view.config.profiles.canonical(profile.text()));
  const bool is_under_site_rules = !from.privileged && (job.is_scheduled() || !job.parent.empty());
  request_for_job(view, job, profile.text(), origin, is_under_site_rules);
  return job.refusal.empty() ? Result<void>{} : failure("{}", job.refusal);
}

Result<void> check_run_is_allowed(NodeView& view, const NodeJob& run, const Requester& from) {
  if (from.privileged) return {};
  const auto& jobs = view.state.jobs;
  if (std::ranges::count(jobs, run.uid, &NodeJob::uid) >= limits::runs_for_each_user) {
    return failure("you have reached the limit of {} runs on this node",
                   limits::runs_for_each_user);
  }
  if (const NodeJob* parent = view.state.live_job(run.parent)) {
    const auto is_the_jobs = [&](const Claim& claim) { return parent->has(claim.gpu); };
    if (std::ranges::all_of(run.claims, is_the_jobs)) return {};
    return failure("job {} does not have all of those GPUs", parent->id());
  }
  if (!from.may_run_outside_jobs) {
    return failure(
        "outside a job, only users in the config's [agent] run_users may use run; "
        "ask the administrator, or use --observe");
  }
  for (const NodeJob& other : jobs) {
    if (other.uid != from.uid && !other.stay.finished && !only_observes(other.kind) &&
        claims_overlap(other, run)) {
      return failure("{} has some of those GPUs; name others with --gpus",
                     from.sees_only_own_jobs ? "another user's job" : "job " + other.id());
    }
  }
  return {};
}

JobKind kind_of_run(const NodeState& state, const NodeJob& run, bool observes) {
  if (!observes) return run.parent.empty() ? JobKind::run : JobKind::nested_run;
  const bool shares_gpus = std::ranges::any_of(state.jobs, [&](const NodeJob& other) {
    // With no GPU it measures CPUs, which any other job may have too.
    return !other.stay.finished && (!run.has_gpus() || claims_overlap(other, run));
  });
  return shares_gpus || !run.parent.empty() ? JobKind::onlooker : JobKind::observing_run;
}

/// It is charged for the CPUs that its process may use, or like the job that it is inside.
void give_cpus_to_run(NodeJob& run, const NodeJob* parent, int pid, const MeterConfig& config) {
  if (parent != nullptr && !parent->has_gpus()) {
    run.cpu_share = parent->cpu_share;
    return;
  }
  const int all = online_cpus(config);
  cpu_set_t allowed{};
  const bool is_known = ::sched_getaffinity(pid, sizeof allowed, &allowed) == 0;
  const int held = is_known ? std::min(CPU_COUNT(&allowed), all) : all;
  run.cpu_share = static_cast<double>(held) / all;
  run.note(fmt::format("it had no GPU, and could use {} of the node's {} CPUs", held, all));
}

Result<std::vector<Claim>> claims_of_run(const NodeView& view, const JobRequest& request,
                                         const NodeJob* parent) {
  if (!request.gpus.empty()) return claims_named(view.gpus, request.gpus);
  if (parent != nullptr) return parent->claims;
  return claims_named(view.gpus, request.visible_gpus);
}

Result<void> begin_run(NodeView& view, const JobRequest& request, const Requester& from) {
  NodeJob run{.handle = {.scheduler = SchedulerKind::local, .process = identify_process(from.pid)},
              .uid = from.uid,
              .ends_with_agent = from.through_agent};
  if (!run.handle.process)
    return failure("the agent cannot see your process; run outside the container");
  ++view.state.runs_started;
  run.stay.cluster = "local";
  run.stay.job_id = fmt::format("run-{}-{}", view.config.node_name, view.state.runs_started);
  run.stay.name = cut_text(request.name, limits::name_bytes);
  run.stay.owner.user = user_with(from.uid).name;

  const NodeJob* parent = view.state.live_job(request.job_id);
  if (parent != nullptr && !may_act_on(*parent, from)) parent = nullptr;
  // A job with no GPU has none to lend to a run that wants some.
  const bool wants_gpus = !request.without_gpus && (!request.observe || !request.gpus.empty() ||
                                                    !request.visible_gpus.empty());
  if (parent != nullptr && !parent->has_gpus() && wants_gpus) parent = nullptr;
  if (parent != nullptr) {
    run.parent = parent->id();
    run.stay.owner.account = parent->stay.owner.account;
    run.stay.owner.partition = parent->stay.owner.partition;
  }
  if (request.max_slowdown) run.max_slowdown = std::clamp(*request.max_slowdown, 0.0, 1.0);
  if (!request.without_gpus) run.claims = TRY(claims_of_run(view, request, parent));
  if (!run.has_gpus()) {
    if (!request.observe || !view.can_meter_cpus())
      return failure("this machine has no GPU that NVML can reach");
    give_cpus_to_run(run, parent, from.pid, view.config.meter);
  }
  run.kind = kind_of_run(view.state, run, request.observe);
  TRY(check_run_is_allowed(view, run, from));
  if (request.profile && !request.observe)
    TRY(ask_for_profile(view, run, *request.profile, OriginKind::run, from));
  for (const NodeJob& other : view.state.jobs) {
    if (other.is_scheduled() && !other.stay.finished && parent != nullptr)
      give_way_to_job(view.state, run, other);
  }
  start_job(view, std::move(run));
  return {};
}

Result<void> edit_for(NodeView& view, const JobRequest& request, const Requester& from) {
  if (request.action == JobAction::begin_run) return begin_run(view, request, from);
  NodeJob& job = *TRY(own_job(view, request.job_id, from));
  if (request.action == JobAction::meter_run) return {};
  if (request.action == JobAction::end_run) {
    if (job.is_scheduled())
      return failure("only {} ends job {}", title_of(job.handle.scheduler), job.id());
    finish_job(view.state, job, Ending::reported);
    return {};
  }
  if (!job.has_gpus()) return failure("job {} has no GPU on this node", job.id());
  TRY(ask_for_profile(view, job, request.profile.value_or(ProfileName()), OriginKind::profile_set,
                      from));
  if (request.action == JobAction::clear_profile) {
    job.request.reset();
    job.asked.clear();
  }
  return {};
}

}  // namespace

std::string enclosing_job_id() {
  return environment("JOULEPOD_JOB").value_or(environment("SLURM_JOB_ID").value_or(""));
}

Result<NodeReport> serve_job_request(Node& node, const JobRequest& request, const Requester& from) {
  const Pass pass{.dry_run = request.dry_run,
                  .observe = request.observe && !from.through_agent,
                  .meter = request.action == JobAction::meter_run,
                  .may_lack_gpus = request.observe};
  auto report = node.update(pass, [&](NodeView& view) { return edit_for(view, request, from); });
  if (report && from.sees_only_own_jobs) hide_other_jobs(*report, from.uid);
  return report;
}

std::string answer_job_request(Node& node, const std::string& line, const Requester& from) {
  const auto report =
      parse_record<JobRequest>("the request", line).and_then([&](const JobRequest& request) {
        return serve_job_request(node, request, from);
      });
  if (report) return compact(to_record(AgentReply{*report}));
  const Error& error = report.error();
  return compact(to_record(
      AgentReply{.error = error.message, .bad_input = error.kind == Error::Kind::bad_input}));
}

Result<NodeReport> submit_job_request(LocalNode& local, const JobRequest& request) {
  const NodeConfig& config = local.config;
  if (may_change_node(config)) {
    const Watchdog watchdog(2 * config.timeout);
    return serve_job_request(local.node, request,
                             {.uid = asking_user().uid, .pid = ::getpid(), .privileged = true});
  }
  const auto answer =
      Folder::open(config.state_dir, Folder::Missing::fail).and_then([&](const Folder& state) {
        return ask_local_server(state, agent_socket_name, compact(to_record(request)),
                                2 * config.timeout);
      });
  if (!answer || answer->empty()) {
    return failure("without root this needs the agent (systemctl start joulepod-agent): {}",
                   answer ? "it is too busy" : answer.error().message);
  }
  const AgentReply reply = TRY(parse_record<AgentReply>("the agent's reply", *answer));
  if (reply.report) return *reply.report;
  return reply.bad_input ? bad_input("{}", reply.error) : failure("{}", reply.error);
}

}  // namespace joulepod
