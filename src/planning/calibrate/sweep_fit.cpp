#include "planning/calibrate/sweep_fit.hpp"

#include <map>
#include <set>

#include "model/hardware/plausible_curves.hpp"

namespace joulepod {
namespace {

constexpr std::size_t held_out_folds = 4;
constexpr std::size_t shown_settings = 12;

using SweepGroup = std::vector<const PowerSweep*>;

/// The nearest values that never fall (pooling adjacent violators). More power never slows a GPU,
/// and the budget relies on that.
void make_rising(std::vector<CurvePoint>& points, double CurvePoint::*value) {
  struct Pool {
    double mean;
    int size;
  };
  std::vector<Pool> pools;
  for (const CurvePoint& point : points) {
    Pool pool{point.*value, 1};
    for (; !pools.empty() && pools.back().mean > pool.mean; pools.pop_back()) {
      const Pool& last = pools.back();
      pool = {(last.mean * last.size + pool.mean * pool.size) / (last.size + pool.size),
              last.size + pool.size};
    }
    pools.push_back(pool);
  }
  auto point = points.begin();
  for (const Pool& pool : pools) {
    for (int i = 0; i < pool.size; ++i) {
      (*point).*value = pool.mean;
      ++point;
    }
  }
}

/// What was predicted for these sweeps before: the GPU's own curve, or an A100's at their scale.
class BuiltInCurve {
 public:
  BuiltInCurve(const SweepGroup& group, const Catalog& catalog, const GpuSpec* known)
      : curve_((known != nullptr ? *known : catalog.gpus.front()).curve),
        work_(group.front()->work),
        knob_(group.front()->knob) {
    if (known != nullptr) return;
    SweepPoint highest;
    for (const PowerSweep* sweep : group) {
      highest.setting = std::max(highest.setting, sweep->points.back().setting);
      highest.power = std::max(highest.power, sweep->points.back().power);
    }
    if (knob_ == Knob::cap) curve_.limit = highest.setting * units::W;
    if (knob_ == Knob::clock) curve_.top_clock = highest.setting * units::MHz;
    if (knob_ == Knob::clock && highest.power) curve_.limit = *highest.power * units::W;
  }

  [[nodiscard]] double top() const {
    return knob_ == Knob::cap ? curve_.limit / units::W : curve_.top_clock / units::MHz;
  }
  [[nodiscard]] CurvePoint at(double setting) const {
    const OperatingPoint point =
        curve_.operate(work_, knob_ == Knob::cap ? Throttle{setting * units::W}
                                                 : Throttle{.clock = setting * units::MHz});
    return {setting, point.speed, point.power / units::W};
  }

 private:
  PowerCurve curve_;
  Work work_;
  Knob knob_;
};

/// Power is 0 if the sweep has none.
Result<std::vector<CurvePoint>> tabulated(const MeasuredSweep& sweep) {
  std::vector<double> settings(PlausibleCurves::settings);
  for (int i = 0; i < PlausibleCurves::settings; ++i) {
    settings[i] = sweep.top * PlausibleCurves::share_at(i);
  }
  std::vector<CurvePoint> points;
  for (const CurveEstimate& at : TRY(estimate_curve(sweep, settings))) {
    points.push_back({at.setting, at.speed, at.power.value_or(0)});
  }
  make_rising(points, &CurvePoint::speed);
  make_rising(points, &CurvePoint::power);
  return points;
}

struct SweepErrors {
  FitError speed{"throughput"};
  FitError power{"power"};

  void add(MeanError FitError::*column, const SweepPoint& measured, const CurvePoint& predicted) {
    (speed.*column).add(predicted.speed / measured.speed);
    if (measured.power && predicted.power > 0)
      (power.*column).add(predicted.power / *measured.power);
  }
};

/// Leaves out a share of the inner points at a time.
Result<void> add_held_out(const MeasuredSweep& sweep, SweepErrors& errors) {
  const std::size_t count = sweep.points.size();
  for (std::size_t fold = 0; count > 3 && fold < std::min(held_out_folds, count - 2); ++fold) {
    MeasuredSweep kept{sweep.knob, sweep.top};
    std::vector<SweepPoint> left_out;
    for (std::size_t i = 0; i < count; ++i) {
      const bool out = i > 0 && i + 1 < count && (i - 1) % held_out_folds == fold;
      if (out) {
        left_out.push_back(sweep.points[i]);
      } else {
        kept.points.push_back(sweep.points[i]);
      }
    }
    const std::vector<CurvePoint> curve = TRY(tabulated(kept));
    for (const SweepPoint& point : left_out) {
      errors.add(&FitError::held_out, point,
                 point_where(curve, &CurvePoint::setting, point.setting));
    }
  }
  return {};
}

Result<std::vector<CurvePoint>> fit_one_sweep(const PowerSweep& sweep, double top,
                                              const BuiltInCurve& built_in, SweepErrors& errors) {
  const MeasuredSweep measured{sweep.knob, top, sweep.points};
  std::vector<CurvePoint> curve = TRY(tabulated(measured));
  const SweepPoint& highest = sweep.points.back();
  for (const SweepPoint& point : sweep.points) {
    CurvePoint before = built_in.at(point.setting);
    before.speed *= highest.speed / built_in.at(highest.setting).speed;
    errors.add(&FitError::before, point, before);
    errors.add(&FitError::after, point, point_where(curve, &CurvePoint::setting, point.setting));
  }
  TRY(add_held_out(measured, errors));
  return curve;
}

std::vector<double> some_settings(const SweepGroup& group) {
  std::set<double> all;
  for (const PowerSweep* sweep : group) {
    for (const SweepPoint& point : sweep->points) all.insert(point.setting);
  }
  const std::vector<double> falling(all.rbegin(), all.rend());
  std::vector<double> some(std::min(falling.size(), shown_settings));
  for (std::size_t i = 0; i < some.size(); ++i) {
    some[i] = falling[i * (falling.size() - 1) / (some.size() - 1)];
  }
  return some;
}

Result<FittedCurve> fit_group(const SweepGroup& group, const BuiltInCurve& built_in, double top,
                              SweepErrors& errors) {
  FittedCurve fitted{.curve = {.work = group.front()->work, .knob = group.front()->knob}};
  std::vector<CurvePoint>& mean = fitted.curve.points;
  mean.resize(PlausibleCurves::settings);
  int with_power = 0;
  for (const PowerSweep* sweep : group) {
    const std::vector<CurvePoint> curve = TRY(fit_one_sweep(*sweep, top, built_in, errors));
    with_power += curve.front().power > 0 ? 1 : 0;
    for (std::size_t i = 0; i < mean.size(); ++i) {
      mean[i] = {curve[i].setting, mean[i].speed + curve[i].speed, mean[i].power + curve[i].power};
    }
  }
  fitted.power_measured = with_power > 0;
  for (CurvePoint& point : mean) {
    point.speed /= static_cast<double>(group.size());
    point.power = with_power > 0 ? point.power / with_power : built_in.at(point.setting).power;
  }
  return fitted;
}

}  // namespace

Result<SweepFit> fit_sweeps(const std::vector<PowerSweep>& sweeps, const Catalog& catalog,
                            const std::string& source) {
  std::map<std::tuple<std::string, Knob, Work>, SweepGroup> groups;
  for (const PowerSweep& sweep : sweeps) {
    const GpuSpec* known = catalog.gpu_called(sweep.gpu);
    groups[{fold(known != nullptr ? known->name : sweep.gpu), sweep.knob, sweep.work}].push_back(
        &sweep);
  }
  SweepFit fit;
  for (const auto& [key, group] : groups) {
    const GpuSpec* known = catalog.gpu_called(group.front()->gpu);
    const BuiltInCurve built_in(group, catalog, known);
    const std::vector<double> settings = some_settings(group);
    const double top = std::max(built_in.top(), settings.front());
    SweepErrors errors;
    FittedCurve fitted = TRY(fit_group(group, built_in, top, errors));
    SiteCurve& curve = fitted.curve;
    curve.gpu = known != nullptr ? known->name : group.front()->gpu;
    curve.source =
        fmt::format("fitted to {} sweep{} in {}{}", group.size(), group.size() > 1 ? "s" : "",
                    source, fitted.power_measured ? "" : "; power is the catalogue's");
    fitted.power_known = fitted.power_measured || known != nullptr || curve.knob == Knob::cap;
    fitted.measured_settings = settings;
    for (FitError* error : {&errors.speed, &errors.power}) {
      error->subject =
          fmt::format("{}, {}-bound, by {}", curve.gpu.empty() ? "the GPU" : curve.gpu,
                      name_in(curve_work_names, curve.work), name_in(knob_names, curve.knob));
      if (error->after.count() > 0) fit.errors.push_back(*error);
    }
    fit.curves.push_back(std::move(fitted));
  }
  return fit;
}

}  // namespace joulepod
