#include "apps/cli/fabric_arguments.hpp"
#include "apps/cli/plan_defaults.hpp"
#include "base/core/limits.hpp"
#include "planning/plan/fault_cost.hpp"
#include "planning/plan/files/job_file.hpp"
#include "superpod/design/compute_fabric.hpp"
#include "superpod/fabric/cable_list.hpp"
#include "superpod/fabric/checks/as_built.hpp"
#include "superpod/fabric/views/check_views.hpp"

namespace joulepod {
namespace {

struct PodCheckArguments {
  FabricArguments fabric;
  OptionalSetting cables, job, html, config;
  PlanSettings settings;
};

Result<CheckRequest> pod_check_request(const PodCheckArguments& arguments, Warnings& warnings) {
  const HardwareSettings& hardware = arguments.settings.hardware;
  CheckRequest request = TRY(arguments.fabric.request(TRY(catalog_of(hardware)), warnings));
  if (arguments.cables) {
    request.cables =
        TRY(read_cable_list(TRY(read_text_file(arguments.cables->text, limits::data_file_bytes))));
  }
  if (hardware.cluster) {
    request.cluster = TRY(cluster_of(hardware, "pod check"));
    request.design = TRY(designed_fabric(*request.cluster));
    if (!request.system) request.system = request.cluster->system;
  }
  return request;
}

Result<PricedFaults> pod_check_job(const PodCheckArguments& arguments, const CheckRequest& checked,
                                   const CheckReport& report, Context& context) {
  Warnings& warnings = context.warnings;
  const TrainingConstants built_in = TRY(load_training_constants());
  const TomlTable file = TRY(TomlTable::read(arguments.job->text));
  PlanSettings settings = arguments.settings;
  PlanRequest request{.job = TRY(read_job_file(file, settings, built_in, warnings))};
  TRY(default_to_config(settings, arguments.config));
  std::optional<SystemSpec> system = checked.system;
  if (!system && settings.hardware.cluster) {
    system = TRY(cluster_of(settings.hardware, request.job.name)).system;
  }
  request.cluster =
      TRY(cluster_as_built(report, system, TRY(catalog_of(settings.hardware)), warnings));
  request.calibration = TRY(calibration_of(settings.hardware));
  request.site = TRY(site_of(settings, request.cluster, context.now, warnings));
  const GoalSettings goal{.earliest = settings.goal.earliest, .objective = Setting{"energy"}};
  request.goal = TRY(read_goal(goal, request.site, context.now, warnings));
  TRY(update(settings.hardware.profile, parse_profile, request.profile));
  FaultCost cost = TRY(price_faults(request, warnings));
  return PricedFaults{std::move(cost), request.cluster, request.site};
}

Result<Output> run(const PodCheckArguments& arguments, Context& context) {
  const CheckRequest request = TRY(pod_check_request(arguments, context.warnings));
  const CheckReport report = TRY(check_fabric(request, context.warnings));
  std::optional<PricedFaults> priced;
  if (arguments.job) priced = TRY(pod_check_job(arguments, request, report, context));
  if (arguments.html) {
    TRY(write_text_file(arguments.html->text, check_html(report, priced, context.warnings)));
  }
  const int status = report.count(Severity::error) > 0 ? 1 : 0;
  if (!context.json) return Output{check_text(report, priced), status};
  Json json = check_json(report, priced);
  json["warnings"] = context.warnings;
  return Output{to_text(json), status};
}

}  // namespace

void add_pod_check(const Command& pod) {
  const auto arguments = std::make_shared<PodCheckArguments>();
  const Command command =
      pod.subcommand("check", "Find the faults of a built fabric, and what they cost a job");
  arguments->fabric.declare(
      command, "A dump, ibstat or ibstatus, OpenSM's log, nccl-tests, OSU or dcgmi diag output");
  command.option("--cables", "FILE", "Compare with this cable list", arguments->cables);
  HardwareSettings& hardware = arguments->settings.hardware;
  command.option("--cluster", "SYSTEM:NODES|FILE", "Compare with the design of this cluster",
                 hardware.cluster);
  command.option("--catalog", "FILE", "Your own GPUs, switches and systems", hardware.catalog);
  command.option("--html", "FILE", "Also write the report as one self-contained page",
                 arguments->html);
  command.option("--job", "JOB.toml", "Price the faults for this training job", arguments->job);
  command.option("--earliest", "TIME", "When that job starts; now by default",
                 arguments->settings.goal.earliest);
  command.option("--calibration", "FILE", "Your site's measurements, as `calibrate` wrote them",
                 hardware.calibration);
  command.options(site_keys, arguments->settings.site);
  command.option("--config", "FILE", "Its [site] holds where nothing else names one",
                 arguments->config);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
