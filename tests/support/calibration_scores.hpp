#pragma once

#include <map>

#include "planning/calibrate/run_fit.hpp"
#include "planning/calibrate/sweep_fit.hpp"
#include "support/played_sweep.hpp"

// The scores that the benchmarks print and the tests hold to their targets.
namespace joulepod::test {

/// Those with power and five settings or more.
inline std::vector<PowerSweep> full_sweeps(const std::string& path) {
  Warnings warnings;
  std::vector<PowerSweep> sweeps = read_sweeps(path, warnings).value();
  std::erase_if(sweeps, [](const PowerSweep& sweep) {
    return sweep.points.size() < 5 || !sweep.points.front().power;
  });
  return sweeps;
}

/// Each sweep counts once.
struct ThreePointScore {
  MeanError speed, straight_speed, power, straight_power;

  /// Fits the highest, the middle and the lowest point, and predicts the others.
  void add(const PowerSweep& sweep, const Catalog& catalog) {
    PowerSweep three = sweep;
    three.points = {sweep.points.front(), sweep.points[sweep.points.size() / 2],
                    sweep.points.back()};
    const std::vector<CurvePoint> curve = fit_sweeps({three}, catalog, "")->curves[0].curve.points;
    std::vector<CurvePoint> lines;
    lines.reserve(three.points.size());
    for (const SweepPoint& each : three.points)
      lines.push_back({each.setting, each.speed, *each.power});
    ThreePointScore own;
    for (const SweepPoint& point : sweep.points) {
      if (std::ranges::count(lines, point.setting, &CurvePoint::setting) > 0) continue;
      const CurvePoint fitted = point_where(curve, &CurvePoint::setting, point.setting);
      const CurvePoint straight = point_where(lines, &CurvePoint::setting, point.setting);
      own.speed.add(fitted.speed / point.speed);
      own.straight_speed.add(straight.speed / point.speed);
      own.power.add(fitted.power / *point.power);
      own.straight_power.add(straight.power / *point.power);
    }
    for (const auto part : {&ThreePointScore::speed, &ThreePointScore::straight_speed,
                            &ThreePointScore::power, &ThreePointScore::straight_power}) {
      (this->*part).add(1 + *(own.*part).value());
    }
  }
};

/// A job's runs that differ in their number of GPUs. Each in turn is the only measured one, and
/// predicts those of other sizes. Each job counts once.
struct OtherSizesScore {
  MeanError before, after;
  /// Measured over predicted, for every pair.
  std::vector<double> ratios;
  /// The mean error of each job.
  std::vector<double> job_errors;

  enum class Layouts { same, any };

  /// `same` has only the data-parallel width and the batch differ.
  OtherSizesScore(const std::vector<TrainingRun>& runs, const TrainingConstants& constants,
                  Layouts layouts) {
    std::map<std::string, std::vector<TrainingRun>> jobs;
    for (const TrainingRun& run : runs) {
      Layout layout = layouts == Layouts::same ? run.layout : Layout{};
      layout.dp = 1;
      jobs[fmt::format("{} {} {} {} {}", run.source, run.framework, run.cluster.system.gpu.name,
                       job_key(run.training), describe(layout))]
          .push_back(run);
    }
    for (const auto& [key, sizes] : jobs) add(sizes, constants);
  }

 private:
  void add(const std::vector<TrainingRun>& sizes, const TrainingConstants& constants) {
    MeanError own_before, own_after;
    for (const TrainingRun& measured : sizes) {
      TrainingConstants calibrated = constants;
      calibrated.corrections = {
          fit_runs({&measured, 1}, constants)->correction_for(measured.training)};
      for (const TrainingRun& other : sizes) {
        if (other.layout.gpus() == measured.layout.gpus()) continue;
        own_before.add(predict_run(other, constants)->step.total() / *other.measured_step);
        ratios.push_back(*other.measured_step / predict_run(other, calibrated)->step.total());
        own_after.add(1 / ratios.back());
      }
    }
    if (own_after.count() == 0) return;
    before.add(1 + *own_before.value());
    after.add(1 + *own_after.value());
    job_errors.push_back(*own_after.value());
  }
};

struct TuningScore {
  int trials = 0;
  int inside_bound = 0;
  int within_two_percent = 0;
  /// Sums. The excess is over the least energy inside the bound, and is never negative.
  double excess = 0;
  double untuned_excess = 0;
  int probes = 0;
  int steps = 0;

  /// The host draws 40% of what the GPU does at most, as in a DGX A100.
  void add(const PowerSweep& sweep, double max_slowdown, const JobNoise& noise, unsigned seed) {
    const SweepPoint& top = sweep.points.back();
    const Power host = 0.4 * (sweep.knob == Knob::cap ? top.setting : *top.power) * units::W;
    PlayedSweep gpu(sweep, host, noise, seed);
    TuningSession session({{max_slowdown, {gpu.range()}}}, {}, gpu);
    steps += gpu.play(session);
    const Energy least = gpu.least_energy(max_slowdown);
    const double over = std::max(0.0, gpu.energy(session.best().setting) / least - 1);
    ++trials;
    inside_bound += gpu.slowdown(session.best().setting) <= max_slowdown ? 1 : 0;
    within_two_percent += over <= 0.02 ? 1 : 0;
    excess += over;
    untuned_excess += gpu.energy({}) / least - 1;
    probes += static_cast<int>(session.probes().size());
  }
};

}  // namespace joulepod::test
