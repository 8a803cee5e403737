#include "planning/calibrate/calibrate.hpp"

#include <filesystem>

#include "planning/calibrate/sources.hpp"

namespace joulepod {
namespace {

Result<void> check_calibrate_flags(const CalibrateSettings& given, bool jobs) {
  if (!given.runs && !given.sweep && !given.nccl && !given.log && !given.vllm_bench && !jobs &&
      !given.metered) {
    return bad_input(
        "name what was measured: --runs, --sweep, --nccl, --log, --vllm-bench, --jobs or --meters");
  }
  if (given.vllm_bench && !given.job) {
    return bad_input(
        "a result does not say what was served; add the job's file: joulepod calibrate JOB.toml "
        "--vllm-bench FILE");
  }
  if (given.vllm_bench && given.log)
    return bad_input("--log is of training and --vllm-bench of serving; give each its own command");
  const auto only_with = [](const OptionalSetting& setting, bool present, const char* flags) {
    return !setting || present ? Result<void>{}
                               : bad_input("{} goes with {}", setting->place, flags);
  };
  TRY(only_with(given.at, given.sweep.has_value(), "--sweep"));
  TRY(only_with(given.work, given.sweep.has_value(), "--sweep"));
  TRY(only_with(given.gpu, given.sweep || given.nccl, "--sweep or --nccl"));
  TRY(only_with(given.job, given.log || given.vllm_bench || jobs, "--log, --vllm-bench or --jobs"));
  TRY(only_with(given.gpus, given.log && given.job, "JOB.toml and --log"));
  TRY(only_with(given.hardware.profile, given.log && given.job, "JOB.toml and --log"));
  TRY(only_with(given.hardware.cluster, given.job || given.nccl, "JOB.toml or --nccl"));
  TRY(only_with(given.steps.pattern, given.log.has_value(), "--log"));
  return only_with(given.steps.pattern_unit, given.log.has_value(), "--log");
}

/// An existing file is added to. One that is not a calibration is refused, not overwritten.
Result<Calibration> calibration_so_far(const OptionalSetting& output) {
  if (!output) return Calibration{};
  std::error_code error;
  if (std::filesystem::file_size(output->text, error) == 0 || error)
    return Calibration{output->text};
  return located("--output", read_calibration(output->text));
}

}  // namespace

Result<CalibrationReport> calibrate(const CalibrateSettings& settings,
                                    const std::optional<std::vector<FinishedJob>>& jobs,
                                    const JobOnGpus& job_on, const ServingSources& serving,
                                    Warnings& warnings) {
  TRY(check_calibrate_flags(settings, jobs.has_value()));
  const Catalog catalog = TRY(catalog_of(settings.hardware));
  const TrainingConstants built_in = TRY(load_training_constants());
  Calibration calibration = TRY(calibration_so_far(settings.output));
  CalibrationReport report;
  CalibrationContext context{.settings = settings,
                             .job_on = job_on,
                             .catalog = catalog,
                             .built_in = built_in,
                             .calibration = calibration,
                             .report = report,
                             .warnings = warnings};

  // Links come before step times, which are fitted on top of them.
  if (settings.sweep) TRY(calibrate_from_sweeps(context));
  if (settings.nccl) TRY(calibrate_from_nccl_tests(context));
  if (settings.runs) {
    const Table table = TRY(read_runs_table(settings.runs->text));
    TRY(serving.is_serving_table(table) ? serving.from_table(context, table)
                                        : calibrate_from_runs_file(context, table));
  }
  if (settings.vllm_bench) TRY(serving.from_benchmark(context));
  if (settings.log) TRY(calibrate_from_log(context));
  if (jobs) TRY(calibrate_from_jobs(context, *jobs));
  if (settings.metered) TRY(calibrate_from_meters(context, *settings.metered));
  const bool has_nothing_new = report.cooling && !report.cooling->is_kept && report.errors.empty();
  if (settings.output && !has_nothing_new) {
    TRY(write_calibration(calibration));
    report.written_to = printable(settings.output->text);
  }
  return report;
}

}  // namespace joulepod
