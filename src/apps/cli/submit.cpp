#include <algorithm>

#include "apps/cli/plan_defaults.hpp"
#include "apps/cli/plan_options.hpp"
#include "apps/cli/replica_memory.hpp"
#include "apps/cli/submission.hpp"
#include "apps/config/config.hpp"
#include "base/formats/human.hpp"
#include "base/formats/timestamp.hpp"
#include "operation/schedulers/slurm/views/submission_views.hpp"
#include "planning/calibrate/run_rows.hpp"
#include "planning/plan/views/plan_sections.hpp"
#include "planning/serving/job_file.hpp"

namespace joulepod {
namespace {

struct SubmitArguments {
  OptionalSetting job, script;
  PlanOptions options;
  std::vector<std::string> script_arguments;
  bool dry_run = false;
};

/// Calibration scales the planned step by a receipt's time over the estimated one. A receipt is of
/// one attempt, which met no failure, so the step must bear the time that the estimate has for
/// them.
void allow_for_failures(JobEstimate& estimate, const PlanRequest& request, const Option& option) {
  const Configuration& chosen = option.configuration;
  if (!chosen.layout) return;
  const Duration expected = option.load.duration();
  const double stretch = expected / (expected - option.load.lost_to_failures());
  estimate.run =
      planned_run_text(request.job, request.cluster, *chosen.layout, stretch * chosen.step.total());
}

Result<void> check_zones_are_clear(const GoalSettings& goal) {
  for (const OptionalSetting& time : {goal.earliest, goal.deadline}) {
    if (time) TRY(located(time->place, check_zone_is_clear(time->text)));
  }
  return {};
}

struct PlannedSubmission {
  Submission submission;
  /// What starting now would cost, if the plan waits.
  std::string offer;
};

Result<PlannedSubmission> training_submission(const TomlTable& file, PlanOptions options,
                                              Context& context) {
  const PlanRequest request = TRY(read_plan_request(file, options, context));
  TRY(check_zones_are_clear(options.settings.goal));
  const Plan plan = TRY(plan_job(request, context.warnings));
  Submission submission = submission_of(request, plan.recommended, context.now);
  allow_for_failures(submission.estimate, request, plan.recommended.option);
  return PlannedSubmission{submission, start_now_words({request, plan, context.now})};
}

std::string offer_to_serve_now(const ServingPlan& plan) {
  const ServingOutcome& at_once = plan.start_now;
  if (plan.recommended.period.begin <= at_once.period.begin) return "";
  const Footprint& total = at_once.footprint;
  return fmt::format(
      "With --max-wait 0 it would not wait, and would finish {} UTC with an estimated {}{}.",
      format_time(at_once.period.end), format(total.facility),
      total.carbon ? " and " + format(total.carbon) + " CO2e" : "");
}

bool is_array_option(const std::string& word) {
  return word.starts_with("--arr") || word.starts_with("-a");
}

Result<PlannedSubmission> inference_submission(const TomlTable& file, PlanOptions options,
                                               const std::string& script, Context& context) {
  Warnings& warnings = context.warnings;
  if (std::ranges::any_of(context.command, is_array_option)) {
    return bad_input(
        "--array: the plan makes one task of each replica, and its shares and deadline count on "
        "all of them at once; remove it, and set gpus in the job file");
  }
  PlanSettings& settings = options.settings;
  InferenceJob job =
      TRY(read_inference_job(file, settings, TRY(load_serving_constants()), warnings));
  if (job.spare_gpus == SpareGpus::released) {
    job.spare_gpus = SpareGpus::idle;
    warnings.push_back(fmt::format(
        "{}: Slurm holds every replica's GPUs all day, so spare ones are planned as idle",
        file.table("inference").where("spare_gpus")));
  }
  TRY(check_zones_are_clear(settings.goal));
  TRY(default_to_config(settings, options.config));
  const ServingRequest request =
      TRY(serving_request(std::move(job), settings, context.now, warnings));
  const ServingPlan plan = TRY(plan_serving(request, warnings));
  if (const ServingLayout& layout = plan.recommended.deployment.setup->replica.layout();
      layout.has_pools()) {
    warnings.push_back(fmt::format(
        "each replica has {}, so the script must start every worker of $JOULEPOD_WORKER_ROLES and "
        "a router; for one engine and $JOULEPOD_ENGINE_FLAGS, set pools = false in [layout]",
        describe(layout)));
  }
  Submission submission = submission_of(request, plan.recommended, context.now);
  if (submission.tasks > 1) {
    const double share = 1.0 * submission.estimate.gpus / request.cluster.system.gpus_per_node;
    if (const auto memory = replica_memory_option(share, context.command, script))
      submission.options.push_back(*memory);
  }
  return PlannedSubmission{submission, request.job.demand ? "" : offer_to_serve_now(plan)};
}

Result<Output> run_submit(const SubmitArguments& arguments, Context& context) {
  if (!file_exists(arguments.script->text))
    return bad_input("SCRIPT: there is no file {}", quote(arguments.script->text));
  const TomlTable file = TRY(TomlTable::read(arguments.job->text));
  auto [submission, offer] =
      TRY(is_inference_job(file)
              ? inference_submission(file, arguments.options, arguments.script->text, context)
              : training_submission(file, arguments.options, context));
  submission.options.insert(submission.options.end(), context.command.begin(),
                            context.command.end());
  submission.script = arguments.script->text;
  submission.arguments = arguments.script_arguments;
  std::optional<std::string> job_id;
  if (!arguments.dry_run) {
    const Config config = config_despite_errors({arguments.options.config}, {.gpus = true});
    job_id = TRY(submit_job(submission, config.slurm.job_keyword, context.warnings));
  }
  if (context.json) return Output{to_text(submission_json(submission, job_id, context.warnings))};
  return Output{submission_text(submission, job_id) + (offer.empty() ? "" : wrapped(offer))};
}

}  // namespace

void add_submit(const Command& root) {
  const auto arguments = std::make_shared<SubmitArguments>();
  const Command command = root.subcommand("submit", "Plan a job, and submit it with sbatch");
  command.argument("JOB.toml", "A training or inference job; these flags override its [plan] table",
                   arguments->job);
  command.argument("SCRIPT", "The batch script", arguments->script);
  command.arguments("ARGUMENTS", "For the script", arguments->script_arguments);
  add_plan_options(command, arguments->options);
  command.flag("--dry-run", "Print the sbatch command, and submit nothing", arguments->dry_run);
  command.takes_command("[SBATCH-OPTIONS...]");
  command.action([arguments](Context& context) { return run_submit(*arguments, context); });
}

}  // namespace joulepod
