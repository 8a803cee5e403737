#include "operation/node/hooks.hpp"

#include "base/formats/host_list.hpp"
#include "base/os/users.hpp"
#include "operation/node/local_node.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/requests.hpp"
#include "operation/node/slurm_claims.hpp"
#include "operation/schedulers/slurm/comment.hpp"

namespace joulepod {
namespace {

/// What a hook's child process tells its parent.
struct HookProblems {
  std::vector<std::string> failures;
  /// Why users' requests are not followed. That is no fault of the node's.
  std::vector<std::string> refusals;
};

void fields(auto& field, Like<HookProblems> auto& problems) {
  field("failures", problems.failures);
  field("refusals", problems.refusals);
}

void choose_profile(NodeView& view, NodeJob& job, const HookEnvironment& hook) {
  const SlurmConfig& slurm = view.config.slurm;
  if (view.config.broken) {
    job.refusal = "this node's config has a mistake, so no profile is applied";
    return;
  }
  if (slurm.enabled && slurm.account_defaults.contains(hook.account)) {
    request_for_job(view, job, slurm.account_defaults.at(hook.account), "its account's default",
                    false);
  } else if (slurm.enabled && slurm.partition_defaults.contains(hook.partition)) {
    request_for_job(view, job, slurm.partition_defaults.at(hook.partition),
                    "its partition's default", false);
  }
  if (hook.profile && !hook.profile->empty()) {
    request_for_job(view, job, *hook.profile, "--power-profile", true);
  } else if (const auto asked = profiles_in_comment(hook.comment, slurm.job_keyword); !asked) {
    job.refusal = asked.error().message;
  } else if (*asked) {
    request_for_job(view, job, **asked, "the comment", true);
  }
}

/// A node that cannot find itself in the list tells the user too, rather than nobody.
bool is_first_node(const HookEnvironment& hook, const std::string& node) {
  const auto nodes = expand_hosts(hook.nodes).value_or(std::vector<std::string>{});
  return std::ranges::count(nodes, node) == 0 || nodes.front() == node;
}

/// Slurm has given the GPUs to another job, so an older one that shows no life has lost its epilog.
void close_displaced_jobs(NodeView& view, const NodeJob& incoming) {
  for (NodeJob& old : view.state.jobs) {
    if (old.process) {
      give_way_to_slurm(view.state, old, incoming);
      continue;
    }
    // Jobs on shards of one GPU can start together, before either has a step.
    const bool may_be_starting = old.shares_gpus && incoming.shares_gpus;
    if (old.id() == incoming.id() ||
        (claims_overlap(old, incoming) && !may_be_starting &&
         !job_shows_on_node(old.traces_on(view.config.node_name), view.config.meter.sysfs))) {
      finish_job(view.state, old, Ending::estimated);
    }
  }
}

Result<HookProblems> do_hook(Hook kind, LocalNode& local) {
  const HookEnvironment hook = TRY(read_hook_environment());
  if (const auto followed = follow_private_data(local.config, hook.slurm_conf); !followed)
    local.storage.log(followed.error().message);
  if (hook.gpus.empty() &&
      (kind == Hook::prolog || !TRY(local.storage.load()).live_job(hook.job_id))) {
    return HookProblems{};
  }
  // With a broken config there is no knowing whether writes are allowed. Undoing them always is.
  const Pass pass{
      .observe = local.config.broken && kind == Hook::prolog && !holds_ceiling(local.config),
      .defer_usage = kind == Hook::prolog};
  const NodeReport report = TRY(local.node.update(pass, [&](NodeView& view) -> Result<void> {
    if (kind == Hook::prolog) return admit_slurm_job(view, hook);
    if (NodeJob* job = view.state.live_job(hook.job_id))
      finish_job(view.state, *job, Ending::reported);
    return {};
  }));
  HookProblems problems{report.failures};
  for (const NodeJob& job : report.jobs) {
    if (job.id() == report.job_id && local.config.slurm.enabled && !job.refusal.empty())
      problems.refusals.push_back(job.refusal);
  }
  for (const GpuStatus& gpu : report.gpus) {
    if (!gpu.values_refused || !gpu.is_users_choice) continue;
    std::erase(problems.failures, gpu.failure());
    problems.refusals.push_back(gpu.failure());
  }
  return problems;
}

HookProblems do_hook_in_child(Hook kind, LocalNode& local) {
  const auto work = [&] {
    const auto problems = do_hook(kind, local);
    return compact(to_record(problems ? *problems : HookProblems{{problems.error().message}}));
  };
  const auto answer =
      run_isolated(work, local.config.timeout).and_then([](const std::string& text) {
        return parse_record<HookProblems>("the hook's answer", text);
      });
  return answer ? *answer : HookProblems{{"the GPUs were not set: " + answer.error().message}};
}

}  // namespace

Result<void> admit_slurm_job(NodeView& view, const HookEnvironment& hook) {
  SlurmClaims found = TRY(slurm_claims(view.gpus, view.config, hook));
  std::ranges::move(found.failures, std::back_inserter(view.report.failures));
  NodeJob job{.stay = {hook.cluster, hook.job_id, hook.restart_count},
              .uid = hook.uid,
              .claims = std::move(found.claims),
              .shares_gpus = found.shared,
              .slurm_conf = hook.slurm_conf,
              .sluid = hook.sluid,
              .max_slowdown = hook.max_slowdown,
              .is_first_node = is_first_node(hook, view.config.node_name)};
  job.stay.estimate = hook.estimate;
  job.stay.name = hook.name;
  job.stay.alias = hook.alias;
  job.stay.node = hook.node;
  job.stay.node_list = hook.nodes;
  job.stay.owner = {hook.user.empty() && hook.uid ? user_with(*hook.uid).name : hook.user,
                    hook.account, hook.partition};
  // A GPU that NVML cannot find is still the job's. Its energy is unknown, not nothing.
  if (job.claims.empty()) job.claims.push_back({"unreachable GPUs of job " + hook.job_id});
  choose_profile(view, job, hook);
  for (const std::string& failure : view.report.failures) job.note(failure);

  // The same prolog may be run again, as after a crash.
  if (NodeJob* same = view.state.live_job(hook.job_id);
      same != nullptr && same->stay.attempt == hook.restart_count &&
      same->stay.owner == job.stay.owner &&
      std::ranges::equal(same->claims, job.claims, {}, &Claim::gpu, &Claim::gpu)) {
    same->request = job.request;
    same->chose_profile = job.chose_profile;
    same->asked = job.asked;
    same->refusal = job.refusal;
    return {};
  }
  close_displaced_jobs(view, job);
  start_job(view, std::move(job));
  return {};
}

HookOutcome run_hook(Hook hook, const NodeSettings& settings) {
  HookOutcome outcome;
  auto config = load_config(settings);
  if (!config) outcome.problems.push_back(config.error().message);
  LocalNode local(config ? std::move(*config) : config_despite_errors(settings));
  HookProblems problems = do_hook_in_child(hook, local);
  // A user's request is no fault of the node's, and one slip in a shared config would drain them
  // all.
  outcome.status = local.config.slurm.fail_on_error && !problems.failures.empty() ? 1 : 0;
  std::ranges::move(problems.failures, std::back_inserter(outcome.problems));
  std::ranges::move(problems.refusals, std::back_inserter(outcome.problems));
  for (const std::string& problem : outcome.problems) {
    local.storage.log(fmt::format("{} of job {}: {}", hook == Hook::prolog ? "prolog" : "epilog",
                                  environment("SLURM_JOB_ID").value_or("?"), problem));
  }
  return outcome;
}

}  // namespace joulepod
