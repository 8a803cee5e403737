#include "operation/schedulers/local/run.hpp"

#include "apps/cli/command.hpp"
#include "apps/cli/run_receipt.hpp"
#include "apps/config/accounting.hpp"
#include "base/os/descriptor.hpp"
#include "inputs/logs/pattern_settings.hpp"
#include "operation/ledger/ledger_answers.hpp"
#include "operation/node/views/node_views.hpp"

namespace joulepod {
namespace {

struct RunArguments {
  NodeSettings node;
  SiteSettings site;
  OptionalSetting profile, max_slowdown, gpus;
  PatternSettings steps;
  bool observe = false;
  bool dry_run = false;
};

Result<Output> run(const RunArguments& arguments, Context& context) {
  if (context.command.empty())
    return bad_input(
        "name a command after --, as in: joulepod run --profile max-q-training -- python train.py");
  if (!arguments.profile && !arguments.observe)
    return bad_input("give --profile NAME, or --observe to measure only");
  if (arguments.profile && arguments.observe)
    context.warnings.emplace_back("with --observe, the profile is not applied");
  TRY(check_some_gpu_is_named(arguments.gpus));
  Config config = TRY(load_config(
      arguments.node, {.gpus = true, .accounting = true, .waste = true, .governor = true}));
  JobRequest request{.gpus = arguments.gpus ? arguments.gpus->text : "",
                     .observe = arguments.observe,
                     .dry_run = arguments.dry_run};
  if (arguments.profile) request.profile = TRY(config.profiles.canonical(arguments.profile->text));
  TRY(update(arguments.max_slowdown, share_in(0, 1), request.max_slowdown));
  const RunWatch watch{.waste = config.waste,
                       .governor = config.governor,
                       .step_formats = TRY(step_formats_of(arguments.steps)),
                       .has_pattern = arguments.steps.pattern.has_value()};
  // A mistake in the site is better heard of before the command than after it.
  Warnings later;
  TRY(configured_site(config, arguments.site, {{}, context.now}, later));

  const RunOutcome outcome = TRY(run_under_profile(
      config, watch, request, {context.command, context.json},
      [](const std::string& line) { fmt::print(stderr, "warning: {}\n", printable(line)); }));
  if (arguments.dry_run)
    return Output{context.json ? to_text(node_json(outcome.begun))
                               : node_change_text(outcome.begun)};
  config.state_dir = outcome.state_dir;
  const auto receipt = receipt_of_run(outcome.job.id(), config, arguments.site,
                                      context.json ? Format::json : Format::text, context.warnings);
  if (!receipt) context.warnings.push_back("there is no receipt: " + receipt.error().message);
  if (context.json) return Output{receipt.value_or("{\"jobs\": []}\n"), outcome.status};
  // The command's own output stays as it is, and so does its status if stderr is full or closed.
  static_cast<void>(write_all(STDERR_FILENO, receipt.value_or("")));
  return Output{"", outcome.status};
}

}  // namespace

void add_run(const Command& root) {
  const auto arguments = std::make_shared<RunArguments>();
  const Command command =
      root.subcommand("run", "Run a command under a profile, restore, and print its receipt");
  command.takes_command();
  command.option("--profile", "NAME", "Such as max-q-auto or max-q-training", arguments->profile);
  command.option("--max-slowdown", "SHARE",
                 "How much longer it may take; 3% by default under max-q-auto",
                 arguments->max_slowdown);
  command.options(pattern_keys, arguments->steps);
  command.flag("--observe", "Only measure: write to no GPU", arguments->observe);
  command.option("--gpus", "LIST", "NVML indices or UUIDs; CUDA_VISIBLE_DEVICES or all by default",
                 arguments->gpus);
  command.flag("--dry-run", "Show what would be set, and run nothing", arguments->dry_run);
  command.options(node_keys, arguments->node);
  command.options(site_keys, arguments->site);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
