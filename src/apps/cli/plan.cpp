#include "apps/cli/plan_options.hpp"
#include "base/os/clock.hpp"
#include "planning/calibrate/site_model.hpp"
#include "planning/calibrate/site_plan.hpp"
#include "planning/plan/views/views.hpp"
#include "planning/serving/job_file.hpp"
#include "planning/serving/views/serving_views.hpp"

namespace joulepod {
namespace {

struct PlanArguments {
  OptionalSetting job, html;
  PlanSettings settings;
};

Result<Output> plan_training(const TomlTable& file, const PlanArguments& arguments,
                             Context& context) {
  const auto [request, plan, layouts, searching] =
      TRY(plan_job_file(file, arguments.settings, context.now, context.warnings));
  const PlanView view{request, plan, context.now, layouts, searching};
  if (arguments.html) TRY(write_text_file(arguments.html->text, plan_html(view, context.warnings)));
  return Output{context.json ? plan_json(view, context.warnings) : plan_text(view)};
}

Result<Output> plan_inference(const TomlTable& file, const PlanArguments& arguments,
                              Context& context) {
  ServingConstants constants = TRY(load_serving_constants());
  const ServingRequest request =
      TRY(read_serving_request(file, arguments.settings, constants, context.now, context.warnings));
  constants.fabric = TRY(site_links(request.calibration, request.cluster.system, context.warnings));
  const Duration before = thread_cpu_time();
  const ReplicaSearch search =
      TRY(search_replicas(request.job, request.cluster, request.profile, constants));
  const Duration searching = thread_cpu_time() - before;
  const ServingPlan plan = TRY(plan_serving(request, search));

  const ServingView view{request, search, plan, context.now, searching};
  if (arguments.html)
    TRY(write_text_file(arguments.html->text, serving_plan_html(view, context.warnings)));
  return Output{context.json ? serving_plan_json(view, context.warnings) : serving_plan_text(view)};
}

Result<Output> run(const PlanArguments& arguments, Context& context) {
  const TomlTable file = TRY(TomlTable::read(arguments.job->text));
  return is_inference_job(file) ? plan_inference(file, arguments, context)
                                : plan_training(file, arguments, context);
}

}  // namespace

void add_plan(const Command& root) {
  const auto arguments = std::make_shared<PlanArguments>();
  const Command command =
      root.subcommand("plan", "Choose a job's layout, GPU count, profile and start time");
  command.argument("JOB.toml", "A training or inference job; these flags override its [plan] table",
                   arguments->job);
  add_plan_options(command, arguments->settings);
  command.option("--html", "FILE", "Also write the plan as one self-contained page",
                 arguments->html);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
