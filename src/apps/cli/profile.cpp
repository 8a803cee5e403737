#include "apps/cli/command.hpp"
#include "apps/cli/remote_profile.hpp"
#include "apps/config/config.hpp"
#include "operation/node/hidden_jobs.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/requests.hpp"
#include "operation/node/views/node_views.hpp"
#include "operation/schedulers/local/job_requests.hpp"

namespace joulepod {
namespace {

struct ProfileArguments {
  NodeSettings node;
  RemoteProfileArguments remote;
  OptionalSetting name, gpus, job;
  bool dry_run = false;
  bool lock = false;
  bool lift_budget = false;
  bool to_default = false;

  [[nodiscard]] std::string gpu_list() const { return gpus ? gpus->text : ""; }
};

Output report_output(const NodeReport& report, std::string (*as_text)(const NodeReport&),
                     Context& context) {
  return {context.json ? to_text(node_json(report)) : as_text(report),
          report.failures.empty() ? 0 : 1, report.failures};
}

NodeReport as_caller_may_see(NodeReport report, const NodeConfig& config) {
  if (sees_only_own_jobs(config)) hide_other_jobs(report, ::geteuid());
  return report;
}

Result<NodeReport> read_node(LocalNode& local) {
  const Watchdog watchdog(local.config.timeout);
  return as_caller_may_see(TRY(local.node.update({.all_gpus = true, .dry_run = true})),
                           local.config);
}

Result<Output> run_list(const ProfileArguments& arguments, Context& context) {
  LocalNode local(TRY(load_config(arguments.node, {.gpus = true})));
  const auto status = read_node(local);
  if (!status && sees_only_own_jobs(local.config))
    context.warnings.push_back("what they set on this node is not shown: " +
                               status.error().message);
  const auto profiles = list_profiles(local.config, &local.hardware, status.value_or(NodeReport{}));
  return Output{context.json ? to_text(profiles_json(profiles)) : profiles_text(profiles)};
}

Result<Output> run_status(const ProfileArguments& arguments, Context& context) {
  if (arguments.remote.given())
    return remote_status(TRY(load_server_config(arguments.node)), arguments.remote, context);
  LocalNode local(TRY(load_config(arguments.node, {.gpus = true})));
  NodeReport report = TRY(read_node(local));
  report.dry_run = false;
  if (arguments.gpus) {
    const NodeJob named{.claims =
                            TRY(claims_named(*TRY(local.hardware.gpus()), arguments.gpu_list()))};
    std::erase_if(report.gpus, [&](const GpuStatus& gpu) { return !named.has(gpu.identity.uuid); });
  }
  return report_output(report, node_status_text, context);
}

Result<Output> change_node(LocalNode& local, const ProfileArguments& arguments,
                           const Node::Edit& edit, Context& context) {
  if (arguments.gpus && trim(arguments.gpus->text).empty())
    return bad_input("--gpus: name some, such as 0-3");
  if (!arguments.dry_run && !may_change_node(local.config)) {
    return failure(
        "only root can change a node's GPUs; use sudo, or --dry-run to see what would change");
  }
  const Watchdog watchdog(2 * local.config.timeout);
  const NodeReport report =
      TRY(local.node.update({.all_gpus = !arguments.gpus, .dry_run = arguments.dry_run}, edit));
  return report_output(as_caller_may_see(report, local.config), node_change_text, context);
}

/// Inside a job, or without root, a change is to the caller's job and not to the node.
bool is_for_own_job(LocalNode& local, const JobRequest& request) {
  NodeState state = local.storage.load().value_or(NodeState{});
  if (may_change_node(local.config)) return state.live_job(request.job_id) != nullptr;
  // A user with no job may still see what root's change would do.
  return !request.dry_run || std::ranges::count(state.jobs, ::geteuid(), &NodeJob::uid) > 0;
}

Result<Output> run_change(const ProfileArguments& arguments, Context& context) {
  if (arguments.remote.given()) {
    if (arguments.gpus || arguments.job)
      return bad_input("--gpus and --job are for this node; the server sets whole nodes");
    return remote_change(TRY(load_server_config(arguments.node)), arguments.remote,
                         {{"profile", arguments.name ? Json(arguments.name->text) : Json()},
                          {"locked", arguments.lock},
                          {"dry_run", arguments.dry_run}},
                         context);
  }
  LocalNode local(TRY(load_config(arguments.node, {.gpus = true})));
  JobRequest request{arguments.name ? JobAction::set_profile : JobAction::clear_profile,
                     enclosing_job_id()};
  request.dry_run = arguments.dry_run;
  if (arguments.job) request.job_id = arguments.job->text;
  if (arguments.name) request.profile = TRY(local.config.profiles.canonical(arguments.name->text));
  const bool for_node = arguments.gpus || arguments.lock;
  if (arguments.job && for_node)
    return bad_input("--gpus and --lock are for a node; a job's profile is for all its GPUs");
  if (arguments.job || (!for_node && is_for_own_job(local, request)))
    return report_output(TRY(submit_job_request(local, request)), node_change_text, context);
  return change_node(
      local, arguments,
      [&](NodeView& view) {
        return request.profile
                   ? set_node_profile(view, arguments.gpu_list(), *request.profile, arguments.lock)
                   : clear_node_profile(view, arguments.gpu_list());
      },
      context);
}

Result<Output> run_restore(const ProfileArguments& arguments, Context& context) {
  if (arguments.lift_budget && arguments.gpus)
    return bad_input("--lift-ceiling is for the whole node; leave out --gpus");
  // A mistake in the config must not prevent a restore.
  LocalNode local(config_despite_errors(arguments.node, {.gpus = true}));
  if (local.config.mistake) context.warnings.push_back(local.config.mistake->message);
  return change_node(
      local, arguments,
      [&](NodeView& view) -> Result<void> {
        const auto is_held = [](const auto& entry) { return entry.second.held(); };
        const bool would_write =
            arguments.to_default || std::ranges::any_of(view.state.gpus, is_held);
        if (view.config.observe && would_write) {
          return failure(
              "this node only observes, so nothing is written; set observe = false to restore");
        }
        if (arguments.lift_budget) lift_budget(view);
        if (view.state.policy.budget_caps.binds())
          context.warnings.emplace_back("the power budget's caps stay; --lift-ceiling lifts them");
        if (arguments.to_default) TRY(reset_baseline(view, arguments.gpu_list()));
        return restore_baseline(view, arguments.gpu_list());
      },
      context);
}

void declare_gpus(const Command& command, ProfileArguments& arguments) {
  command.option("--gpus", "LIST", "NVML indices or UUIDs: 0-3,6", arguments.gpus);
}

void declare_dry_run(const Command& command, ProfileArguments& arguments) {
  command.flag("--dry-run", "Show what would change, and change nothing", arguments.dry_run);
}

void declare_targets(const Command& command, ProfileArguments& arguments) {
  declare_gpus(command, arguments);
  command.option("--nodes", "LIST", "Through the server, these nodes: dgx[001-032]",
                 arguments.remote.nodes);
  command.option("--group", "NAME", "Through the server, this group", arguments.remote.group);
  command.options(client_keys, arguments.remote.client);
}

void declare_change(const Command& command, ProfileArguments& arguments) {
  declare_dry_run(command, arguments);
  command.option("--job", "ID", "Change this running job's profile", arguments.job);
  declare_targets(command, arguments);
  command.option("--wait", "SPAN", "How long to wait for the nodes; 5s by default",
                 arguments.remote.wait);
}

}  // namespace

void add_profile(const Command& root) {
  const auto arguments = std::make_shared<ProfileArguments>();
  const Command profile = root.subcommand("profile", "Show, set and restore GPUs' power profiles");
  const auto runs = [&](const Command& command, auto run) {
    command.options(node_keys, arguments->node);
    command.action([arguments, run](Context& context) { return run(*arguments, context); });
  };
  runs(profile.subcommand("list", "The profiles, and what each sets on this node"), run_list);

  const Command status =
      profile.subcommand("status", "What each GPU has, who asked for it, and why others lost");
  declare_targets(status, *arguments);
  runs(status, run_status);

  const Command set =
      profile.subcommand("set", "Set the node's default, or inside a job that job's profile");
  set.argument("NAME", "Such as max-q-training", arguments->name);
  set.flag("--lock", "Let it beat jobs' own requests", arguments->lock);
  declare_change(set, *arguments);
  runs(set, run_change);

  const Command clear = profile.subcommand("clear", "Undo profile set");
  declare_change(clear, *arguments);
  runs(clear, run_change);

  const Command restore =
      profile.subcommand("restore", "Return every GPU to its baseline, whatever asks otherwise");
  restore.flag("--lift-ceiling", "Also lift the budget caps, until profile clear or a reboot",
               arguments->lift_budget);
  restore.flag("--to-default", "First make each GPU's own default its baseline",
               arguments->to_default);
  declare_dry_run(restore, *arguments);
  declare_gpus(restore, *arguments);
  runs(restore, run_restore);
}

}  // namespace joulepod
