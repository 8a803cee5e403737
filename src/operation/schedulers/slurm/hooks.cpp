#include "operation/schedulers/slurm/hooks.hpp"

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/host_list.hpp"
#include "base/formats/record.hpp"
#include "base/os/users.hpp"
#include "operation/node/host_sensors.hpp"
#include "operation/node/local_node.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/requests.hpp"
#include "operation/schedulers/slurm/comment.hpp"
#include "operation/schedulers/slurm/job_cpus.hpp"
#include "operation/schedulers/slurm/slurm_claims.hpp"
#include "operation/schedulers/slurm/slurm_scheduler.hpp"

namespace joulepod {
namespace {

/// What a hook's child process tells its parent.
struct HookProblems {
  std::vector<std::string> failures;
  /// Why users' requests are not followed, and whatever else is no reason to drain the node.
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

NodeJob job_of_hook(const HookEnvironment& hook, const std::string& node) {
  NodeJob job{
      .stay = {.cluster = hook.cluster, .job_id = hook.job_id, .attempt = hook.restart_count},
      .handle = {.config_file = hook.slurm_conf, .cgroup = hook.sluid},
      .uid = hook.uid,
      .max_slowdown = hook.max_slowdown,
      .is_first_node = is_first_node(hook, node),
      .accepts_idle_clock = hook.accepts_idle_clock};
  job.stay.estimate = hook.estimate;
  job.stay.name = hook.name;
  job.stay.alias = hook.alias;
  job.stay.node = hook.node;
  job.stay.node_list = hook.nodes;
  job.stay.owner = {hook.user.empty() && hook.uid ? user_with(*hook.uid).name : hook.user,
                    hook.account, hook.partition};
  return job;
}

/// Where Slurm has given out more CPUs than there are, a job may have ended with no epilog. Without
/// an agent, nothing else would close it.
void close_vanished_cpu_jobs(NodeView& view, const Scheduler& scheduler) {
  constexpr Duration longest_start_up = 5 * units::min;
  const auto has_only_cpus = [](const NodeJob& job) {
    return job.is_scheduled() && !job.has_gpus() && !job.stay.finished;
  };
  double held = 0;
  for (const NodeJob& job : view.state.jobs)
    held += has_only_cpus(job) ? job.cpu_share.value_or(1) : 0;
  if (held < 1 + 1e-6 || view.state.agent) return;
  for (NodeJob& job : view.state.jobs) {
    if (has_only_cpus(job) && view.now.uptime - job.start_uptime > longest_start_up &&
        !scheduler.shows_on_node(job.on_node(view.config.node_name))) {
      finish_job(view.state, job, Ending::estimated);
    }
  }
}

Result<void> admit_cpu_job(NodeView& view, const HookEnvironment& hook, const JobCpus& cpus) {
  if (!view.can_meter_cpus()) return failure("this hook can see none of the node's GPUs");
  NodeJob job = job_of_hook(hook, view.config.node_name);
  if (cpus.held) {
    job.cpu_share = std::min(*cpus.held / cpus.on_node, 1.0);
    job.note(
        fmt::format("it had no GPU, and {:.4g} of the node's {} CPUs", *cpus.held, cpus.on_node));
  } else {
    job.note(
        "it had no GPU; Slurm did not say how many CPUs, so it is charged for those that no other "
        "job had");
  }
  if (hook.profile && !hook.profile->empty()) {
    job.asked = printable(cut_text(*hook.profile, limits::name_bytes));
    job.reasons = {"the job has no GPU on this node, so no profile is applied"};
  }
  const SlurmScheduler scheduler(view.config.meter.sysfs);
  admit_job(view, std::move(job), scheduler);
  close_vanished_cpu_jobs(view, scheduler);
  return {};
}

/// A job with no GPU is only metered, and nothing that goes wrong with that drains the node.
HookProblems meter_cpu_job(Hook kind, LocalNode& local, const HookEnvironment& hook) {
  const bool starts = kind == Hook::prolog;
  // Slurm may have to be asked, which must not keep other hooks waiting for the lock.
  const JobCpus cpus =
      starts ? cpus_of_job(hook, local.config.node_name, online_cpus(local.config.meter))
             : JobCpus{};
  const Pass pass{.observe = local.config.mistake && !has_budget_caps(local.config),
                  .defer_usage = starts,
                  .may_lack_gpus = true};
  const auto report = local.node.update(pass, [&](NodeView& view) -> Result<void> {
    if (starts) return admit_cpu_job(view, hook, cpus);
    if (NodeJob* job = view.state.live_job(hook.job_id))
      finish_job(view.state, *job, Ending::reported);
    return {};
  });
  if (report) return {.refusals = report->failures};
  return {.refusals = {"it has no GPU, and is not metered: " + report.error().message}};
}

Result<HookProblems> do_hook(Hook kind, LocalNode& local, const SlurmConfig& slurm) {
  const HookEnvironment hook = TRY(read_hook_environment());
  if (const auto followed = follow_private_data(local.config, hook.slurm_conf); !followed)
    local.storage.log(followed.error().message);
  if (hook.gpus.empty() && kind == Hook::prolog) return meter_cpu_job(kind, local, hook);
  if (hook.gpus.empty()) {
    NodeState state = TRY(local.storage.load());
    const NodeJob* job = state.live_job(hook.job_id);
    if (job == nullptr) return HookProblems{};
    if (!job->has_gpus()) return meter_cpu_job(kind, local, hook);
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
  NodeJob job = job_of_hook(hook, view.config.node_name);
  job.claims = std::move(found.claims);
  job.shares_gpus = found.shared;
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
