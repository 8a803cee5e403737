#include <filesystem>

#include "apps/cli/command.hpp"
#include "apps/cli/receipt_mail.hpp"
#include "apps/cli/wake_gate.hpp"
#include "apps/server/slurm_licenses.hpp"
#include "base/formats/host_list.hpp"
#include "base/os/users.hpp"
#include "operation/schedulers/slurm/hooks.hpp"
#include "operation/schedulers/slurm/views/setup_views.hpp"

namespace joulepod {
namespace {

struct SlurmArguments {
  NodeSettings node;
  OptionalSetting slurm_conf, plugin, suspend_program, resume_program, mail_program,
      mail_token_file, nodes;
  bool install = false;
  bool activate = false;
  bool job_submit = false;
  bool power_save = false;
  bool mail = false;
};

Output run(Hook hook, const SlurmArguments& arguments, Context& context) {
  const HookOutcome outcome = run_hook(hook, arguments.node);
  context.warnings = outcome.problems;
  return {context.json ? to_text(Json{{"problems", outcome.problems}}) : "", outcome.status};
}

std::string whole_path(const std::string& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

/// What Slurm's files must say, so that hooks and plugin find what this command was given.
SetupOptions setup_options(const SlurmArguments& arguments, const Config& config) {
  const std::string program = own_program_path();
  SetupOptions options{
      .slurm_conf =
          whole_path(arguments.slurm_conf ? arguments.slurm_conf->text
                                          : find_slurm_conf().value_or("/etc/slurm/slurm.conf")),
      .program = program,
      .plugin =
          whole_path(arguments.plugin ? arguments.plugin->text
                                      : path_beside(program, "../lib/joulepod/spank_joulepod.so")),
      .activate = arguments.activate};
  for (const auto& key : node_keys) {
    const OptionalSetting& given = arguments.node.*key.setting;
    if (!given) continue;
    const bool is_name = key.key == "nvml_library" && !contains(given->text, "/");
    options.hook_flags.push_back(fmt::format("--{}={}", replace_all(key.key, "_", "-"),
                                             is_name ? given->text : whole_path(given->text)));
  }
  if (arguments.node.config)
    options.plugin_arguments.push_back("config=" + whole_path(arguments.node.config->text));
  // The epilog must find the journal even when the config cannot be read.
  if (!arguments.node.state_dir && config.state_dir != paths::state &&
      !contains(config.state_dir, config.node_name)) {
    options.hook_flags.push_back("--state-dir=" + whole_path(config.state_dir));
  }
  if (const auto& jobs = config.slurm.jobs_directory)
    options.plugin_arguments.push_back("jobs_directory=" + whole_path(*jobs));
  return options;
}

/// A configless node keeps the controller's files in a folder of this name, and replaces them.
bool is_configless_copy(const std::string& slurm_conf) {
  std::error_code ignored;
  return std::filesystem::canonical(slurm_conf, ignored).parent_path().filename() == "conf-cache";
}

Result<JobSubmitSettings> settings_for_controller(const Config& config,
                                                  const std::vector<ConfLine>& conf,
                                                  Warnings& warnings) {
  if (!config.budget.license && !config.starts.enabled)
    return bad_input(
        "--job-submit has nothing to do; in the config, set license in [budget], or enabled in "
        "[starts]");
  if (config.accounting.hardware.empty()) return job_submit_settings(config, {}, warnings);
  return job_submit_settings(config, TRY(nodes_in_conf(conf)), warnings);
}

PowerSaveSettings power_save_settings(const SlurmArguments& arguments, const Config& config) {
  // The resume program may wait for a lease before the boot begins, and boots differ.
  PowerSaveSettings settings{
      .suspend_timeout = config.sleep.shutdown_time,
      .resume_timeout = config.budget.lease + 2 * config.sleep.rules.boot_time,
      .installs = arguments.install};
  if (arguments.suspend_program)
    settings.suspend_program = whole_path(arguments.suspend_program->text);
  if (arguments.resume_program)
    settings.resume_program = whole_path(arguments.resume_program->text);
  return settings;
}

bool sees_all_jobs(const std::string& name, const ServerConfig& server) {
  const uid_t uid = user_named(name).value_or(User{.uid = static_cast<uid_t>(-1)}).uid;
  return uid == 0 || name == server.user || is_listed(server.viewers, uid, name) ||
         is_listed(server.administrators, uid, name);
}

MailSettings mail_settings(const SlurmArguments& arguments, const Config& config,
                           const std::vector<ConfLine>& conf, Warnings& warnings) {
  if (!config.server.url && may_have_other_hosts(conf)) {
    warnings.emplace_back(
        "the config names no server, so a mail has only what this host's own ledger has of a job; "
        "set url in [server]");
  }
  const std::string slurm_user = conf_value(conf, "slurmuser").value_or("root");
  if (config.server.url && !arguments.mail_token_file &&
      !sees_all_jobs(slurm_user, config.server)) {
    warnings.push_back(fmt::format(
        "Slurm sends mail as {}, who may not see others' receipts; add that user to viewers in the "
        "server's [server], or give --mail-token-file",
        quote(slurm_user)));
  }
  MailSettings settings{.installs = arguments.install};
  if (arguments.mail_program) settings.program = whole_path(arguments.mail_program->text);
  if (arguments.mail_token_file)
    settings.flags.push_back("--token-file=" + whole_path(arguments.mail_token_file->text));
  return settings;
}

/// A mistake in the config must not keep nodes off.
Result<Output> run_resume(const SlurmArguments& arguments, Context& context) {
  const Config config = config_despite_errors(arguments.node, {.budget = true, .server = true});
  const std::string nodes = compress_hosts(
      await_clearance(TRY(expand_hosts(arguments.nodes->text)), config, context.warnings));
  return Output{context.json ? to_text(Json{{"nodes", nodes}}) : nodes + '\n'};
}

Result<Output> run_setup(const SlurmArguments& arguments, Context& context) {
  if ((arguments.suspend_program || arguments.resume_program) && !arguments.power_save)
    return bad_input("--suspend-program and --resume-program are for --power-save; add that");
  if ((arguments.mail_program || arguments.mail_token_file) && !arguments.mail)
    return bad_input("--mail-program and --mail-token-file are for --mail; add that");
  const Config config =
      TRY(load_config(arguments.node, {.gpus = true,
                                       .accounting = arguments.job_submit,
                                       .budget = arguments.job_submit || arguments.power_save,
                                       .server = arguments.mail}));
  SetupOptions options = setup_options(arguments, config);
  std::vector<ConfLine> conf;
  if (file_exists(options.slurm_conf)) {
    conf = TRY(read_conf(options.slurm_conf));
    options.release = installed_slurm_release(options.slurm_conf);
  } else if (arguments.install || arguments.slurm_conf) {
    return bad_input("there is no {}; name Slurm's config with --slurm-conf",
                     printable(options.slurm_conf));
  }
  if (arguments.job_submit)
    options.job_submit = TRY(settings_for_controller(config, conf, context.warnings));
  if (arguments.power_save) options.power_save = power_save_settings(arguments, config);
  if (arguments.mail) options.mail = mail_settings(arguments, config, conf, context.warnings);
  if (!file_exists(options.plugin))
    context.warnings.push_back(
        "there is no " + options.plugin +
        "; install joulepod-slurm-plugin, build with Slurm's headers, or give --plugin");

  const SetupPlan plan = TRY(plan_setup(options, conf));
  const std::vector<SetupStep> due = plan.due_steps();
  if (!due.empty() && is_configless_copy(options.slurm_conf)) {
    return bad_input("{} is this node's copy of the controller's; run setup on the controller",
                     printable(options.slurm_conf));
  }
  std::ranges::copy(plan.warnings, std::back_inserter(context.warnings));
  if (arguments.install) TRY(install_steps(due));
  return Output{context.json ? to_text(setup_json(plan, arguments.install))
                             : setup_text(plan, arguments.install)};
}

}  // namespace

void add_slurm(const Command& root) {
  const auto arguments = std::make_shared<SlurmArguments>();
  const Command slurm = root.subcommand("slurm", "Slurm's hooks, and setting them up");
  for (const Hook hook : {Hook::prolog, Hook::epilog}) {
    const Command command =
        hook == Hook::prolog
            ? slurm.subcommand("prolog", "Apply a job's profile and start its meter")
            : slurm.subcommand("epilog", "Restore a job's GPUs and record its usage");
    command.options(node_keys, arguments->node);
    command.action([arguments, hook](Context& context) -> Result<Output> {
      return run(hook, *arguments, context);
    });
  }
  const Command resume =
      slurm.subcommand("resume", "Wait until nodes' watts fit, and print those that may wake");
  resume.argument("NODES", "dgx[001-004]", arguments->nodes);
  resume.options(node_keys, arguments->node);
  resume.action([arguments](Context& context) { return run_resume(*arguments, context); });

  add_slurm_mail(slurm);

  const Command setup =
      slurm.subcommand("setup", "Print or install the lines that make Slurm call joulepod");
  setup.flag("--install", "Make the changes", arguments->install);
  setup.flag("--activate", "Every node has the hooks' scripts, so name them in slurm.conf",
             arguments->activate);
  setup.flag("--job-submit", "On the controller: also attach licenses and record deadlines",
             arguments->job_submit);
  setup.flag("--power-save", "On the controller: also let idle nodes sleep", arguments->power_save);
  setup.option("--suspend-program", "FILE", "Switches nodes off; slurm.conf's by default",
               arguments->suspend_program);
  setup.option("--resume-program", "FILE", "Switches nodes on; slurm.conf's by default",
               arguments->resume_program);
  setup.flag("--mail", "On the controller: also put the receipt in the mail at a job's end",
             arguments->mail);
  setup.option("--mail-program", "FILE", "Sends the mail; slurm.conf's by default",
               arguments->mail_program);
  setup.option("--mail-token-file", "FILE", "A viewer's token, where SlurmUser is no viewer",
               arguments->mail_token_file);
  setup.option("--slurm-conf", "FILE", "$SLURM_CONF or /etc/slurm/slurm.conf by default",
               arguments->slurm_conf);
  setup.option("--plugin", "FILE", "The SPANK plugin, if it is not in its usual place",
               arguments->plugin);
  setup.options(node_keys, arguments->node);
  setup.action([arguments](Context& context) { return run_setup(*arguments, context); });
}

}  // namespace joulepod
