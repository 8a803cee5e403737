#pragma once

#include "inputs/logs/step_reader.hpp"
#include "inputs/workload/runs_file.hpp"
#include "planning/calibrate/calibrate.hpp"
#include "planning/calibrate/sweep_fit.hpp"

// Each kind of measurement that `calibrate` takes. Each adds to the calibration and to the report.
namespace joulepod {

struct CalibrationContext {
  const CalibrateSettings& settings;
  const JobOnGpus& job_on;
  const Catalog& catalog;
  const TrainingConstants& built_in;
  Calibration& calibration;
  CalibrationReport& report;
  Warnings& warnings;
};

/// Adds the curve to the report, at the settings that were measured.
Result<void> report_measured_points(const FittedCurve& fitted, CalibrationContext& context);

Result<void> calibrate_from_sweeps(CalibrationContext& context);
Result<void> calibrate_from_nccl_tests(CalibrationContext& context);
Result<void> calibrate_from_runs_file(CalibrationContext& context, const Table& table);
Result<void> calibrate_from_log(CalibrationContext& context);
Result<void> calibrate_from_meters(CalibrationContext& context, const MeteredSite& metered);
/// From the points of their curves that the governor measured.
Result<void> calibrate_from_governed_jobs(CalibrationContext& context,
                                          const std::vector<FinishedJob>& jobs);
Result<void> calibrate_from_jobs(CalibrationContext& context, const std::vector<FinishedJob>& jobs);

/// What the three sources of step times share. Every training run must have a measured step.
Result<void> calibrate_from_runs(CalibrationContext& context, const std::vector<TrainingRun>& runs);

}  // namespace joulepod
