#include <filesystem>

#include "budget/admission.hpp"
#include "cli/command.hpp"
#include "node/hooks.hpp"
#include "views/setup_views.hpp"

namespace joulepod {
namespace {

struct SlurmArguments {
  NodeSettings node;
  OptionalSetting slurm_conf, plugin;
  bool install = false;
  bool job_submit = false;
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
      whole_path(arguments.slurm_conf ? arguments.slurm_conf->text
                                      : find_slurm_conf().value_or("/etc/slurm/slurm.conf")),
      program,
      whole_path(arguments.plugin ? arguments.plugin->text
                                  : path_beside(program, "../lib/joulepod/spank_joulepod.so"))};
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
  if (const auto& jobs = config.slurm.named_jobs_directory)
    options.plugin_arguments.push_back("jobs_directory=" + whole_path(*jobs));
  return options;
}

Result<Output> run_setup(const SlurmArguments& arguments, Context& context) {
  const Config config = TRY(load_config(arguments.node));
  SetupOptions options = setup_options(arguments, config);
  if (arguments.job_submit && !config.budget.license && !config.starts.enabled)
    return bad_input(
        "--job-submit has nothing to do; in the config, set license in [budget], or enabled in "
        "[starts]");
  if (arguments.job_submit) options.job_submit = TRY(job_submit_settings(config));
  if (!file_exists(options.slurm_conf) && (arguments.install || arguments.slurm_conf)) {
    return bad_input("there is no {}; name Slurm's config with --slurm-conf",
                     printable(options.slurm_conf));
  }
  if (!file_exists(options.plugin))
    context.warnings.push_back(
        "there is no " + options.plugin +
        "; install joulepod-slurm-plugin, build with Slurm's headers, or give --plugin");

  const std::vector<SetupStep> steps = TRY(setup_steps(options));
  if (arguments.install) TRY(install_steps(steps));
  return Output{context.json ? to_text(setup_json(steps, arguments.install))
                             : setup_text(steps, arguments.install)};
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
  const Command setup =
      slurm.subcommand("setup", "Print or install the lines that make Slurm call joulepod");
  setup.flag("--install", "Make the changes", arguments->install);
  setup.flag("--job-submit", "On the controller: also attach licenses and record deadlines",
             arguments->job_submit);
  setup.option("--slurm-conf", "FILE", "$SLURM_CONF or /etc/slurm/slurm.conf by default",
               arguments->slurm_conf);
  setup.option("--plugin", "FILE", "The SPANK plugin, if it is not in its usual place",
               arguments->plugin);
  setup.options(node_keys, arguments->node);
  setup.action([arguments](Context& context) { return run_setup(*arguments, context); });
}

}  // namespace joulepod
