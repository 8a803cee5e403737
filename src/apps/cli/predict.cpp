#include "apps/cli/command.hpp"
#include "inputs/workload/runs_file.hpp"
#include "planning/calibrate/site_model.hpp"
#include "planning/plan/job_file.hpp"
#include "planning/plan/views/views.hpp"
#include "planning/serving/job_file.hpp"
#include "planning/serving/views/serving_views.hpp"

namespace joulepod {
namespace {

struct PredictArguments {
  OptionalSetting job, runs;
  PlanSettings settings;
};

Result<Output> predict_training_job(const TomlTable& file, PlanSettings settings,
                                    Context& context) {
  const TrainingConstants built_in = TRY(load_training_constants());
  Job described = TRY(read_job_file(file, settings, built_in, context.warnings));
  const PlanRequest request =
      TRY(request_on_cluster(std::move(described), settings, context.warnings));
  const Job& job = request.job;
  const Cluster& cluster = request.cluster;
  const TrainingConstants constants =
      TRY(site_constants(request.calibration, built_in, job, cluster, context.warnings));
  const LayoutSearch search = TRY(search_or_trust_pins(job, cluster, constants, context.warnings));
  const JobPrediction prediction{
      job,
      cluster,
      search,
      fastest_options(job, cluster, search, request.profile.value_or(Profile::standard)),
      scaling_of(job, search.configurations.back().gpus, cluster, constants),
      request.calibration};
  return Output{context.json ? prediction_json(prediction, context.warnings)
                             : prediction_text(prediction)};
}

Result<Output> predict_inference_job(const TomlTable& file, PlanSettings settings,
                                     Context& context) {
  ServingConstants constants = TRY(load_serving_constants());
  InferenceJob described = TRY(read_inference_job(file, settings, constants, context.warnings));
  const ServingRequest request =
      TRY(request_on_cluster(std::move(described), settings, context.warnings));
  const Profile profile = request.profile.value_or(Profile::standard);
  constants.fabric = TRY(site_links(request.calibration, request.cluster.system, context.warnings));
  const ReplicaSearch search =
      TRY(search_replicas(request.job, request.cluster, profile, constants));
  const ServingPrediction prediction{request.job, request.cluster, search, profile,
                                     request.calibration};
  return Output{context.json ? serving_prediction_json(prediction, context.warnings)
                             : serving_prediction_text(prediction)};
}

Result<Output> predict_training_runs(const Table& table, const HardwareSettings& hardware,
                                     Context& context) {
  const TrainingConstants built_in = TRY(load_training_constants());
  const std::vector<TrainingRun> runs =
      TRY(read_runs(table, TRY(catalog_of(hardware)), built_in, context.warnings));
  RunPredictions view{.runs = runs, .calibration = hardware.calibration_path()};
  CalibratedModel model = TRY(site_model(view.calibration, built_in));
  for (const TrainingRun& run : runs)
    view.predictions.push_back(TRY(predict_run(run, TRY(model.constants_for(run)))));
  return Output{context.json ? runs_json(view, context.warnings) : runs_text(view)};
}

Result<Output> predict_inference_runs(const Table& table, const HardwareSettings& hardware,
                                      Context& context) {
  ServingConstants constants = TRY(load_serving_constants());
  const std::vector<InferenceRun> runs =
      TRY(read_inference_runs(table, TRY(catalog_of(hardware)), constants, context.warnings));
  InferencePredictions view{runs, constants, hardware.calibration_path()};
  CalibratedModel model = TRY(site_model(view.calibration, TRY(load_training_constants())));
  for (const InferenceRun& run : runs) {
    constants.fabric = model.linked_constants(run.cluster.system).fabric;
    view.predictions.push_back(TRY(predict_inference(run, constants)));
  }
  return Output{context.json ? inference_runs_json(view, context.warnings)
                             : inference_runs_text(view)};
}

Result<Output> predict_runs(const Setting& path, PlanSettings settings, Context& context) {
  if (settings.hardware.cluster || settings.hardware.profile) {
    return bad_input("--cluster and --profile go with a job file; each run names its own hardware");
  }
  TRY(default_to_config_calibration(settings));
  const Table table = TRY(read_runs_table(path.text));
  return is_inference_table(table) ? predict_inference_runs(table, settings.hardware, context)
                                   : predict_training_runs(table, settings.hardware, context);
}

Result<Output> run(const PredictArguments& arguments, Context& context) {
  if (arguments.job.has_value() == arguments.runs.has_value()) {
    return bad_input("give either a job file or --runs RUNS.csv");
  }
  if (arguments.runs) return predict_runs(*arguments.runs, arguments.settings, context);
  const TomlTable file = TRY(TomlTable::read(arguments.job->text));
  return is_inference_job(file) ? predict_inference_job(file, arguments.settings, context)
                                : predict_training_job(file, arguments.settings, context);
}

}  // namespace

void add_predict(const Command& root) {
  const auto arguments = std::make_shared<PredictArguments>();
  const Command command = root.subcommand("predict", "Break down a job's speed, memory and power");
  command.argument("JOB.toml", "A training or inference job", arguments->job, /*required=*/false);
  command.option("--runs", "RUNS.csv", "Predict each row of a table of runs instead",
                 arguments->runs);
  command.options(hardware_keys, arguments->settings.hardware);
  command.option("--config", "FILE", "Its calibration holds where nothing else names one",
                 arguments->settings.config);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
