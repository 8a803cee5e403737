#include <algorithm>

#include "model/hardware/gpu_model.hpp"
#include "planning/calibrate/sources.hpp"
#include "planning/calibrate/sweep_fit.hpp"

namespace joulepod {
namespace {

/// Fitting takes a moment for each, and more than the latest of them add little.
constexpr std::size_t most_governed_sweeps = 200;
constexpr std::string_view governor_source = "the governor's periods";

/// The kind whose power at the baseline is nearer to the job's.
Work work_drawing(double watts, const PowerCurve& curve) {
  return watts * units::W >= usual_job_power(curve) ? Work::compute_bound : Work::memory_bound;
}

}  // namespace

Result<void> calibrate_from_governed_jobs(CalibrationContext& context,
                                          const std::vector<FinishedJob>& jobs) {
  std::vector<PowerSweep> sweeps;
  bool simulated = false;
  for (const FinishedJob& job : jobs) {
    const GpuSpec* gpu = job.gpu_model ? catalogued_gpu(context.catalog, *job.gpu_model) : nullptr;
    if (gpu == nullptr || sweeps.size() >= most_governed_sweeps) continue;
    for (PowerSweep sweep : job.sweeps) {
      sweep.gpu = gpu->name;
      sweep.work = work_drawing(sweep.points.back().power.value(), gpu->curve);
      sweeps.push_back(std::move(sweep));
      simulated = simulated || job.simulated;
    }
  }
  const SweepFit fit =
      TRY(fit_sweeps(sweeps, context.catalog,
                     fmt::format("{}{}", governor_source, simulated ? " on simulated GPUs" : "")));
  std::ranges::copy(fit.errors, std::back_inserter(context.report.errors));

  for (const FittedCurve& each : fit.curves) {
    const SiteCurve& curve = each.curve;
    const auto is_a_whole_sweep = [&](const SiteCurve& old) {
      return old.gpu == curve.gpu && old.work == curve.work && old.knob == curve.knob &&
             old.origin == CurveOrigin::sweep && !contains(old.source, governor_source);
    };
    if (std::ranges::any_of(context.calibration.curves, is_a_whole_sweep)) {
      context.warnings.push_back(fmt::format(
          "{} has a sweep of its {}, which covers more of the curve than the governor does",
          curve.gpu, name_in(knob_names, curve.knob)));
      continue;
    }
    TRY(report_measured_points(each, context));
    context.calibration.put(curve);
  }
  return {};
}

}  // namespace joulepod
