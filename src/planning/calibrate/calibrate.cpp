#include "planning/calibrate/calibrate.hpp"

#include <filesystem>

#include "planning/calibrate/sources.hpp"

namespace joulepod {
namespace {

Result<void> check_calibrate_flags(const CalibrateSettings& given, bool jobs) {
  if (!given.runs && !given.sweep && !given.nccl && !given.log && !jobs) {
    return bad_input("name what was measured: --runs, --sweep, --nccl, --log or --jobs");
  }
  const auto only_with = [](const OptionalSetting& setting, bool present, const char* flags) {
    return !setting || present ? Result<void>{}
                               : bad_input("{} goes with {}", setting->place, flags);
  };
  TRY(only_with(given.at, given.sweep.has_value(), "--sweep"));
  TRY(only_with(given.work, given.sweep.has_value(), "--sweep"));
  TRY(only_with(given.gpu, given.sweep || given.nccl, "--sweep or --nccl"));
  TRY(only_with(given.job, given.log || jobs, "--log or --jobs"));
  TRY(only_with(given.gpus, given.log && given.job, "JOB.toml and --log"));
  TRY(only_with(given.hardware.profile, given.log && given.job, "JOB.toml and --log"));
  TRY(only_with(given.hardware.cluster, given.job || given.nccl, "JOB.toml or --nccl"));
  TRY(only_with(given.steps.pattern, given.log.has_value(), "--log"));
  return only_with(given.steps.pattern_unit, given.log.has_value(), "--log");
}

/// A file that is there is added to. One that is no calibration is refused, not overwritten.
Result<Calibration> calibration_so_far(const OptionalSetting& output) {
  if (!output) return Calibration{};
  std::error_code error;
  if (std::filesystem::file_size(output->text, error) == 0 || error)
    return Calibration{output->text};
  return located("--output", read_calibration(output->text));
}

}  // namespace

Result<CalibrationReport> calibrate(const CalibrateSettings& settings,
                                    const std::optional<std::vector<Receipt>>& receipts,
                                    Warnings& warnings) {
  TRY(check_calibrate_flags(settings, receipts.has_value()));
  const Catalog catalog = TRY(catalog_of(settings.hardware));
  const TrainingConstants built_in = TRY(load_training_constants());
  Calibration calibration = TRY(calibration_so_far(settings.output));
  CalibrationReport report;
  Calibrating work{settings, catalog, built_in, calibration, report, warnings};

  // Links come before step times, which are fitted on top of them.
  if (settings.sweep) TRY(take_sweeps(work));
  if (settings.nccl) TRY(take_nccl_tests(work));
  if (settings.runs) TRY(take_runs_file(work));
  if (settings.log) TRY(take_log(work));
  if (receipts) TRY(take_receipts(work, *receipts));
  if (settings.output) {
    TRY(write_calibration(calibration));
    report.written_to = printable(settings.output->text);
  }
  return report;
}

}  // namespace joulepod
