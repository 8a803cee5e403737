// Receipts give step times, for jobs whose work is known, and the power of GPUs and hosts.

#include <algorithm>
#include <cmath>

#include "base/formats/human.hpp"
#include "model/hardware/gpu_model.hpp"
#include "model/hardware/plausible_curves.hpp"
#include "model/workload/run_prediction.hpp"
#include "planning/calibrate/run_rows.hpp"
#include "planning/calibrate/sources.hpp"

namespace joulepod {
namespace {

/// A job that is further than this from its prediction stopped early, or did other work.
constexpr double most_duration_factor = 3;
/// A job that drew less than this many times its GPUs' idle power hardly used them.
constexpr double least_busy_factor = 1.5;

struct PowerReading {
  Power predicted;
  Power measured;
  Duration gpu_time;
};
/// By the catalogue's name for the GPU.
using PowerReadings = std::map<std::string, std::vector<PowerReading>>;

/// Why its duration says nothing about the speed of its steps.
std::optional<std::string> why_untimed(const FinishedJob& job) {
  if (job.incomplete_state) return "it is " + printable(*job.incomplete_state);
  if (!job.elapsed) return "its end is not known";
  if (job.gpus < 1 || job.gpus != std::round(job.gpus)) return "it had no whole GPUs";
  if (!job.profile) return "it did not run under one built-in profile";
  return std::nullopt;
}

/// A job whose work is known, and how long it takes at the predicted step time.
struct KnownWork {
  ModelledJob modelled;
  Duration duration;
  /// The part of that which is for checkpoints, where it is known.
  Duration pauses;
};

Result<KnownWork> work_in_job_file(const FinishedJob& job, CalibrationContext& context) {
  const ModelledJob modelled = TRY(context.job_on(static_cast<int>(job.gpus)));
  const JobLoad load = modelled.load_under(*job.profile);
  return KnownWork{modelled, load.duration(), load.checkpoint().duration};
}

/// Users can write their own estimates, so a bad one is a warning and not an error.
Result<KnownWork> work_as_submitted(const FinishedJob& job, CalibrationContext& context) {
  const FinishedJob::Expected& estimate = *job.expected;
  if (estimate.gpus != job.gpus || estimate.profile != job.profile) {
    return failure("it did not get the GPUs and the profile that were planned");
  }
  const auto run = read_planned_run(estimate.table, context.catalog, context.built_in);
  const auto predicted = run.and_then(
      [&](const TrainingRun& planned) { return predict_run(planned, context.built_in); });
  if (!predicted) return failure("{}", predicted.error().message);
  return KnownWork{{Job{.steps = 1}, *run, predicted->step}, estimate.duration, {}};
}

/// The job at the speed that the receipt shows.
Result<TrainingRun> training_run_of(const FinishedJob& job, CalibrationContext& context,
                                    PowerReadings& gpu_power) {
  if (const auto why = why_untimed(job)) return failure("{}", *why);
  auto [modelled, expected, pauses] =
      TRY(context.settings.job ? work_in_job_file(job, context) : work_as_submitted(job, context));
  const Duration took = *job.elapsed;
  const Duration step = *modelled.run.measured_step * ((took - pauses) / (expected - pauses));
  if (!(std::abs(std::log(step / modelled.step.total())) < std::log(most_duration_factor))) {
    return failure("it ran for {}, where {} is predicted, so it did not do that job's work",
                   format(took), format(expected));
  }
  const JobLoad load = modelled.load_under(*job.profile);
  if (job.gpu_energy) {
    gpu_power[modelled.run.cluster.system.gpu.name].push_back(
        {(load.mean_power() - load.host_power - load.network_power) / load.gpus,
         *job.gpu_energy / job.gpu_time, job.gpu_time});
  }
  modelled.run.id = "job " + printable(job.id);
  modelled.run.place = modelled.run.id;
  modelled.run.measured_step = step;
  return modelled.run;
}

/// Where a job's work is unknown, the prediction is that for the catalogue's usual job.
void add_power_readings(const FinishedJob& job, const Catalog& catalog, PowerReadings& gpu_power,
                        PowerReadings& host_power) {
  if (!job.gpu_model || job.gpu_time <= Duration{}) return;
  const GpuSpec* gpu = catalogued_gpu(catalog, *job.gpu_model);
  if (gpu == nullptr) return;
  if (job.gpu_energy && job.profile == Profile::standard) {
    const Power mean = *job.gpu_energy / job.gpu_time;
    if (mean > least_busy_factor * gpu->idle_power)
      gpu_power[gpu->name].push_back({usual_job_power(gpu->curve), mean, job.gpu_time});
  }
  const auto usual_host = model_of(catalog, gpu->name, {}).host_power;
  if (usual_host && job.host_energy > Energy{})
    host_power[gpu->name].push_back({*usual_host, *job.host_energy / job.gpu_time, job.gpu_time});
}

/// The factor that makes the predicted energy of all the readings the measured one.
double fit_power_factor(const std::vector<PowerReading>& readings, FitError error,
                        CalibrationContext& context) {
  Energy predicted;
  Energy measured;
  for (const PowerReading& each : readings) {
    predicted += each.predicted * each.gpu_time;
    measured += each.measured * each.gpu_time;
  }
  for (const PowerReading& each : readings) {
    const double ratio = each.predicted / each.measured;
    error.before.add(ratio);
    error.after.add(ratio * (measured / predicted));
    if (readings.size() == 1) continue;
    error.held_out.add(ratio * ((measured - each.measured * each.gpu_time) /
                                (predicted - each.predicted * each.gpu_time)));
  }
  context.report.errors.push_back(error);
  return measured / predicted;
}

/// Receipts say nothing of how a cap changes speed, so only the curve's power is scaled.
void scale_gpu_power(const GpuSpec& gpu, const std::vector<PowerReading>& readings,
                     CalibrationContext& context) {
  if (std::ranges::any_of(context.calibration.curves, [&](const SiteCurve& curve) {
        return curve.gpu == gpu.name && curve.origin == CurveOrigin::sweep;
      })) {
    context.warnings.push_back(
        fmt::format("{} has a sweep, which says more about its power than receipts do", gpu.name));
    return;
  }
  const double factor = fit_power_factor(readings, {"GPU power", gpu.name}, context);
  context.report.constants.push_back({gpu.name, "gpu_power_factor", 1, factor});
  for (const auto& [name, kind] : curve_work_names) {
    SiteCurve curve{.gpu = gpu.name,
                    .work = kind,
                    .knob = Knob::cap,
                    .origin = CurveOrigin::receipts,
                    .source = std::string(scaled_curve_source) +
                              (context.report.simulated ? " of simulated GPUs" : "")};
    for (int i = 0; i < PlausibleCurves::settings; ++i) {
      const Power cap = PlausibleCurves::share_at(i) * gpu.curve.limit;
      const OperatingPoint point = gpu.curve.operate(kind, {cap});
      curve.points.push_back(
          {cap / units::W, point.speed, std::min(factor * point.power, cap) / units::W});
    }
    context.calibration.put(curve);
  }
}

}  // namespace

Result<void> calibrate_from_jobs(CalibrationContext& context,
                                 const std::vector<FinishedJob>& jobs) {
  std::vector<TrainingRun> runs;
  PowerReadings known_work;
  PowerReadings any_work;
  PowerReadings hosts;
  for (const FinishedJob& job : jobs) {
    context.report.simulated = context.report.simulated || job.simulated;
    if (!job.nested) add_power_readings(job, context.catalog, any_work, hosts);
    if (!context.settings.job && !job.expected) continue;
    const auto run = training_run_of(job, context, known_work);
    if (run) {
      runs.push_back(*run);
    } else if (run.error().kind == Error::Kind::bad_input) {
      return Failure(run.error());
    } else {
      context.warnings.push_back(
          fmt::format("job {} gives no step time: {}", printable(job.id), run.error().message));
    }
  }
  const bool has_curves =
      std::ranges::any_of(jobs, [](const FinishedJob& job) { return !job.sweeps.empty(); });
  if (runs.empty() &&
      (context.settings.job || (any_work.empty() && hosts.empty() && !has_curves))) {
    return failure(
        "none of {} receipts can calibrate anything; that takes a job that did all its work, one "
        "that max-q-auto governed, or "
        "measured energy of busy GPUs from the catalogue under the default profile",
        jobs.size());
  }
  TRY(calibrate_from_runs(context, runs));
  known_work.merge(any_work);
  for (const auto& [name, readings] : known_work) {
    if (const GpuSpec* gpu = context.catalog.gpu_called(name))
      scale_gpu_power(*gpu, readings, context);
  }
  for (const auto& [gpu, readings] : hosts) {
    const Power usual = readings.front().predicted;
    const Power own = usual * fit_power_factor(readings, {"host power", gpu}, context);
    context.report.constants.push_back(
        {gpu, "host_power_per_gpu_w", usual / units::W, own / units::W});
    context.calibration.host_power[gpu] = own;
  }
  return calibrate_from_governed_jobs(context, jobs);
}

}  // namespace joulepod
