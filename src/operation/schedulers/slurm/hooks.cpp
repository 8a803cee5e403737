#include "operation/schedulers/slurm/hooks.hpp"

#include "base/formats/host_list.hpp"
#include "base/formats/record.hpp"
#include "base/os/users.hpp"
#include "operation/node/local_node.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/requests.hpp"
#include "operation/schedulers/slurm/comment.hpp"
#include "operation/schedulers/slurm/slurm_claims.hpp"
#include "operation/schedulers/slurm/slurm_scheduler.hpp"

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

void choose_profile(NodeView& view, NodeJob& job, const HookEnvironment& hook,
                    const SlurmConfig& slurm) {
  if (view.config.mistake) {
    job.refusal = "this node's config has a mistake, so no profile is applied";
    return;
  }
  const auto use_default = [&](const ProfileName& profile, OriginKind origin) {
    if (view.config.jobs.get_profiles)
      request_for_job(view, job, profile.text(), origin, /*by_user=*/false);
  };
  if (slurm.account_defaults.contains(hook.account)) {
    use_default(slurm.account_defaults.at(hook.account), OriginKind::account_default);
  } else if (slurm.partition_defaults.contains(hook.partition)) {
    use_default(slurm.partition_defaults.at(hook.partition), OriginKind::partition_default);
  }
  if (hook.profile && !hook.profile->empty()) {
    request_for_job(view, job, *hook.profile, OriginKind::job_option, /*by_user=*/true);
  } else if (const auto asked = profiles_in_comment(hook.comment, slurm.job_keyword); !asked) {
    job.refusal = asked.error().message;
  } else if (*asked) {
    request_for_job(view, job, **asked, OriginKind::job_comment, /*by_user=*/true);
  }
}

/// A node that is missing from the list also counts as first, since a repeated notice is better
/// than none.
bool is_first_node(const HookEnvironment& hook, const std::string& node) {
  const auto nodes = expand_hosts(hook.nodes).value_or(std::vector<std::string>{});
  return std::ranges::count(nodes, node) == 0 || nodes.front() == node;
}

Result<HookProblems> do_hook(Hook kind, LocalNode& local, const SlurmConfig& slurm) {
  const HookEnvironment hook = TRY(read_hook_environment());
  if (const auto followed = follow_private_data(local.config, hook.slurm_conf); !followed)
    local.storage.log(followed.error().message);
  if (hook.gpus.empty() &&
      (kind == Hook::prolog || !TRY(local.storage.load()).live_job(hook.job_id))) {
    return HookProblems{};
  }
  // A broken config may have said `observe`, so the prolog writes nothing. The epilog may always
  // restore.
  const Pass pass{
      .observe = local.config.mistake && kind == Hook::prolog && !has_budget_caps(local.config),
      .defer_usage = kind == Hook::prolog};
  const NodeReport report = TRY(local.node.update(pass, [&](NodeView& view) -> Result<void> {
    if (kind == Hook::prolog) return admit_slurm_job(view, hook, slurm);
    if (NodeJob* job = view.state.live_job(hook.job_id))
      finish_job(view.state, *job, Ending::reported);
    return {};
  }));
  HookProblems problems{report.failures};
  for (const NodeJob& job : report.jobs) {
    if (job.id() == report.job_id && local.config.jobs.get_profiles && !job.refusal.empty())
      problems.refusals.push_back(job.refusal);
  }
  for (const GpuStatus& gpu : report.gpus) {
    if (!gpu.values_refused || !gpu.is_users_choice) continue;
    std::erase(problems.failures, gpu.failure());
    problems.refusals.push_back(gpu.failure());
  }
  return problems;
}

HookProblems do_hook_in_child(Hook kind, LocalNode& local, const SlurmConfig& slurm) {
  const auto work = [&] {
    const auto problems = do_hook(kind, local, slurm);
    return compact(to_record(problems ? *problems : HookProblems{{problems.error().message}}));
  };
  const auto answer =
      run_isolated(work, local.config.timeout).and_then([](const std::string& text) {
        return parse_record<HookProblems>("the hook's answer", text);
      });
  return answer ? *answer : HookProblems{{"the GPUs were not set: " + answer.error().message}};
}

}  // namespace

Result<void> admit_slurm_job(NodeView& view, const HookEnvironment& hook,
                             const SlurmConfig& slurm) {
  SlurmClaims found = TRY(slurm_claims(view.gpus, hook, slurm, view.config.node_name));
  std::ranges::move(found.failures, std::back_inserter(view.report.failures));
  NodeJob job{
      .stay = {.cluster = hook.cluster, .job_id = hook.job_id, .attempt = hook.restart_count},
      .handle = {.config_file = hook.slurm_conf, .cgroup = hook.sluid},
      .uid = hook.uid,
      .claims = std::move(found.claims),
      .shares_gpus = found.shared,
      .max_slowdown = hook.max_slowdown,
      .is_first_node = is_first_node(hook, view.config.node_name),
      .accepts_idle_clock = hook.accepts_idle_clock};
  job.stay.estimate = hook.estimate;
  job.stay.name = hook.name;
  job.stay.alias = hook.alias;
  job.stay.node = hook.node;
  job.stay.node_list = hook.nodes;
  job.stay.owner = {hook.user.empty() && hook.uid ? user_with(*hook.uid).name : hook.user,
                    hook.account, hook.partition};
  // A GPU that NVML cannot find is still the job's. Its energy is recorded as unknown, and not as
  // zero.
  if (job.claims.empty()) job.claims.push_back({"unreachable GPUs of job " + hook.job_id});
  choose_profile(view, job, hook, slurm);
  for (const std::string& failure : view.report.failures) job.note(failure);

  admit_job(view, std::move(job), SlurmScheduler(view.config.meter.sysfs));
  return {};
}

HookOutcome run_hook(Hook hook, const NodeSettings& settings) {
  HookOutcome outcome;
  ConfigFile file = open_config_file(settings);
  NodeConfig config = read_node_config(file, settings);
  read_gpu_sections(file, config);
  const SlurmConfig slurm = read_slurm_config(file, config);
  if (const auto checked = file.finish(); !checked) {
    config.mistake = checked.error();
    outcome.problems.push_back(checked.error().message);
  }
  LocalNode local(std::move(config));

  HookProblems problems = do_hook_in_child(hook, local, slurm);
  // Only failures drain the node. A refused request is not the node's fault, and a mistake in a
  // shared config would drain every node.
  outcome.status = slurm.fail_on_error && !problems.failures.empty() ? 1 : 0;
  std::ranges::move(problems.failures, std::back_inserter(outcome.problems));
  std::ranges::move(problems.refusals, std::back_inserter(outcome.problems));
  for (const std::string& problem : outcome.problems) {
    local.storage.log(fmt::format("{} of job {}: {}", hook == Hook::prolog ? "prolog" : "epilog",
                                  environment("SLURM_JOB_ID").value_or("?"), problem));
  }
  return outcome;
}

}  // namespace joulepod
