#pragma once

#include "base/formats/table.hpp"
#include "inputs/hardware/calibration.hpp"
#include "inputs/hardware/hardware_settings.hpp"
#include "inputs/logs/pattern_settings.hpp"
#include "inputs/logs/step_summary.hpp"
#include "inputs/site/site_settings.hpp"
#include "planning/calibrate/cooling_fit.hpp"
#include "planning/calibrate/finished_job.hpp"
#include "planning/calibrate/fit_error.hpp"
#include "planning/calibrate/modelled_job.hpp"

// `joulepod calibrate`: from a site's measurements to a calibration, and what that changes.
namespace joulepod {

/// What both of a site's meters read, each in order, and the site that they are in.
struct MeteredSite {
  std::vector<EnergyInterval> facility;
  std::vector<EnergyInterval> it;
  SiteCooling site;
};

struct CalibrateSettings {
  OptionalSetting runs, sweep, nccl, log, vllm_bench, output, job, at, gpu, work, gpus;
  HardwareSettings hardware;
  PatternSettings steps;
  /// Set to fit the cooling.
  std::optional<MeteredSite> metered;
};

inline constexpr std::array<SettingKey<CalibrateSettings>, 10> calibrate_keys{{
    {"runs", &CalibrateSettings::runs, "RUNS.csv", "Measured runs of training or of serving"},
    {"sweep", &CalibrateSettings::sweep, "SWEEP.csv", "Speed and power under caps or clocks"},
    {"nccl", &CalibrateSettings::nccl, "FILE", "The output of nccl-tests"},
    {"log", &CalibrateSettings::log, "FILE", "A Megatron, NeMo, torchtitan or HF Trainer log"},
    {"vllm_bench", &CalibrateSettings::vllm_bench, "RESULT.json",
     "What vllm bench serve --save-result wrote"},
    {"output", &CalibrateSettings::output, "FILE", "Write the calibration, or add to one"},
    {"at", &CalibrateSettings::at, "LIST", "With --sweep: settings to predict, such as 250,200"},
    {"gpu", &CalibrateSettings::gpu, "NAME", "With --sweep or --nccl: the GPU that it ran on"},
    {"work", &CalibrateSettings::work, "KIND", "With --sweep: compute, or memory for decoding"},
    {"gpus", &CalibrateSettings::gpus, "N", "With --log: how many GPUs it ran on"},
}};

struct CurveReading {
  std::string gpu;
  Work work = Work::compute_bound;
  Knob knob = Knob::cap;
  double setting = 0;
  double speed = 0;
  std::optional<Power> power;
  /// Outside the settings that were measured.
  bool extrapolated = false;
};

struct FittedConstant {
  std::string subject;
  /// It ends in its unit: "nvlink_latency_us".
  std::string name;
  double before = 0;
  double after = 0;
};

struct LoggedSteps {
  std::string format;
  StepSummary steps;
  std::optional<int> global_batch;
};

struct CoolingReport {
  CoolingFit fit;
  /// False where the fit predicts no better than the plant that was given.
  bool is_kept = false;
};

struct CalibrationReport {
  FitErrors errors;
  std::vector<FittedConstant> constants;
  std::vector<CurveReading> curve;
  std::optional<LoggedSteps> log;
  std::optional<CoolingReport> cooling;
  /// Some receipts are of simulated GPUs.
  bool simulated = false;
  std::optional<std::string> written_to;
};

inline constexpr int usual_calibration_receipts = 1000;

struct CalibrationContext;

/// The sources that need the serving model, which itself uses this folder.
struct ServingSources {
  bool (*is_serving_table)(const Table&);
  Result<void> (*from_table)(CalibrationContext&, const Table&);
  Result<void> (*from_benchmark)(CalibrationContext&);
};

/// `jobs` is set for --jobs. `job_on` is called only if the settings name a job file.
Result<CalibrationReport> calibrate(const CalibrateSettings& settings,
                                    const std::optional<std::vector<FinishedJob>>& jobs,
                                    const JobOnGpus& job_on, const ServingSources& serving,
                                    Warnings& warnings);

}  // namespace joulepod
