#pragma once

#include "inputs/logs/step_reader.hpp"
#include "inputs/workload/runs_file.hpp"
#include "planning/calibrate/calibrate.hpp"

// Each kind of measurement that `calibrate` takes. Each adds to the calibration and to the report.
namespace joulepod {

struct Calibrating {
  const CalibrateSettings& settings;
  const Catalog& catalog;
  const TrainingConstants& built_in;
  Calibration& calibration;
  CalibrationReport& report;
  Warnings& warnings;
};

Result<void> take_sweeps(Calibrating& work);
Result<void> take_nccl_tests(Calibrating& work);
Result<void> take_runs_file(Calibrating& work);
Result<void> take_log(Calibrating& work);
Result<void> take_receipts(Calibrating& work, const std::vector<Receipt>& receipts);

/// What the three sources of step times share. Every run must have a measured step.
Result<void> take_runs(Calibrating& work, const std::vector<TrainingRun>& runs);

/// The job file's job as it ran on a number of GPUs.
struct RanJob {
  Job job;
  /// Its measured step is the one that the built-in constants predict.
  TrainingRun run;
  StepTime step;

  [[nodiscard]] JobLoad load_under(Profile profile) const;
};
/// With no `gpus`, the job must name one count.
Result<RanJob> job_as_it_ran(Calibrating& work, std::optional<int> gpus);

}  // namespace joulepod
