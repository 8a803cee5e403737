#include "curve_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "least_squares.hpp"

namespace joulepod {
namespace {

struct PointErrors {
  std::vector<double> throughput;
  /// Of power and of the clock, in shares of their tops.
  std::vector<double> others;
};

PointErrors errors_of(const PowerCurve& curve, const CurveFitSweep& sweep) {
  // The clock sweeps ran on a board whose limit was raised, so no cap slowed them.
  PowerCurve board = curve;
  if (sweep.points.front().throttle.clock) board.shape.cap_fill = 10;
  const double reference = board.operate(sweep.work, sweep.points.front().throttle).speed;
  PointErrors errors;
  for (const CurveFitPoint& point : sweep.points) {
    const OperatingPoint at = board.operate(sweep.work, point.throttle);
    errors.throughput.push_back(at.speed / reference - point.throughput);
    if (point.power) errors.others.push_back((at.power - *point.power) / curve.limit);
    if (point.clock) errors.others.push_back((at.clock - *point.clock) / curve.top_clock);
  }
  return errors;
}

/// Where the first point draws well under its cap, that is the work's demand.
PowerCurve with_draw_of(PowerCurve curve, const CurveFitSweep& sweep) {
  const CurveFitPoint& first = sweep.points.front();
  if (!first.power || !first.throttle.cap || *first.power > 0.93 * *first.throttle.cap)
    return curve;
  (sweep.work == Work::compute_bound ? curve.shape.compute_demand : curve.shape.memory_demand) =
      *first.power / curve.limit;
  return curve;
}

double summed_error(const PowerCurve& curve, const CurveFitSweep& sweep) {
  double sum = 0;
  for (const double error : errors_of(curve, sweep).throughput) sum += std::abs(error);
  return sum;
}

}  // namespace

PowerCurve fit_curve(PowerCurve start, std::span<const CurveFitSweep> sweeps, FreeConstants free) {
  std::vector<Unknown> unknowns;
  for (const auto constant : free) unknowns.push_back({&(start.shape.*constant), 0.01});
  std::vector<CurveShape> own(sweeps.size());
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    own[i] = with_draw_of(start, sweeps[i]).shape;
    if (!sweeps[i].is_other_work) continue;
    unknowns.push_back({&own[i].compute_demand, 0.01});
    unknowns.push_back({&own[i].compute_sensitivity, 0.003});
  }
  fit(unknowns, [&] {
    std::vector<double> residuals;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      PowerCurve curve = start;
      if (sweeps[i].is_other_work) {
        curve.shape.compute_demand = own[i].compute_demand;
        curve.shape.compute_sensitivity = own[i].compute_sensitivity;
      }
      const PointErrors errors = errors_of(curve, sweeps[i]);
      const double weight = 1 / std::sqrt(sweeps[i].points.size());
      for (const auto* kind : {&errors.throughput, &errors.others}) {
        for (const double error : *kind) residuals.push_back(weight * robust(error, 0.02));
      }
    }
    return residuals;
  });
  return start;
}

void CurveErrors::add(const PowerCurve& curve, const CurveFitSweep& sweep) {
  points += static_cast<int>(sweep.points.size()) - 1;
  as_planned += summed_error(curve, sweep);
  with_known_draw += summed_error(with_draw_of(curve, sweep), sweep);
}

void CurveErrors::print(std::string_view label) const {
  fmt::print(
      "{:36} {:3} held-out points, mean error {:.1f}% of full throughput, {:.1f}% with the draw "
      "known\n",
      label, points, 100 * as_planned / points, 100 * with_known_draw / points);
}

CurveErrors held_out_errors(const PowerCurve& start, std::span<const CurveFitSweep> sweeps,
                            FreeConstants free, std::span<const CurveFitSweep> scored) {
  std::map<std::string, PowerCurve> fitted_without;
  CurveErrors errors;
  for (const CurveFitSweep& sweep : scored) {
    if (!fitted_without.contains(sweep.workload)) {
      std::vector<CurveFitSweep> others(sweeps.begin(), sweeps.end());
      std::erase_if(others,
                    [&](const CurveFitSweep& other) { return other.workload == sweep.workload; });
      fitted_without[sweep.workload] = fit_curve(start, others, free);
    }
    errors.add(fitted_without[sweep.workload], sweep);
  }
  return errors;
}

}  // namespace joulepod
