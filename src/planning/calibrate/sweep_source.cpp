#include "base/core/limits.hpp"
#include "planning/calibrate/sources.hpp"
#include "planning/calibrate/sweep_fit.hpp"

namespace joulepod {
namespace {

struct AskedSetting {
  double value = 0;
  /// Where its unit says.
  std::optional<Knob> knob;
};

Result<std::vector<AskedSetting>> parse_asked_settings(std::string_view list) {
  std::vector<AskedSetting> asked;
  for (const std::string_view item : split(list, ',')) {
    if (const auto number = number_in(1, 10'000)(item)) {
      asked.push_back({*number});
    } else if (const auto cap = parse_gpu_power(item)) {
      asked.push_back({*cap / units::W, Knob::cap});
    } else if (const auto clock = parse_gpu_clock(item)) {
      asked.push_back({*clock / units::MHz, Knob::clock});
    } else {
      return bad_input("{} is no cap or clock; write watts or MHz, such as 250,200", quote(item));
    }
  }
  if (asked.size() <= limits::asked_settings) return asked;
  return bad_input("more than the limit of {} settings", limits::asked_settings);
}

Result<void> report_curve(const FittedCurve& fitted, const std::vector<AskedSetting>& asked,
                          CalibrationContext& context) {
  const SiteCurve& curve = fitted.curve;
  std::vector<double> settings = asked.empty() ? fitted.measured_settings : std::vector<double>{};
  for (const AskedSetting& each : asked) {
    if (each.knob.value_or(curve.knob) != curve.knob) continue;
    if (each.value < curve.points.front().setting - 1e-6) {
      return bad_input("--at: {:g} is below the curve, which starts at {:g}; ask for a higher {}",
                       each.value, curve.points.front().setting, name_in(knob_names, curve.knob));
    }
    settings.push_back(each.value);
  }
  for (const double setting : settings) {
    const CurvePoint point = point_where(curve.points, &CurvePoint::setting, setting);
    context.report.curve.push_back(
        {.gpu = curve.gpu,
         .work = curve.work,
         .knob = curve.knob,
         .setting = setting,
         .speed = point.speed,
         .power = fitted.power_measured ? std::optional(point.power * units::W) : std::nullopt,
         .extrapolated = setting > fitted.measured_settings.front() ||
                         setting < fitted.measured_settings.back()});
  }
  return {};
}

}  // namespace

Result<void> report_measured_points(const FittedCurve& fitted, CalibrationContext& context) {
  return report_curve(fitted, {}, context);
}

Result<void> calibrate_from_sweeps(CalibrationContext& context) {
  const CalibrateSettings& settings = context.settings;
  std::vector<AskedSetting> asked;
  TRY(update(settings.at, parse_asked_settings, asked));
  std::vector<PowerSweep> sweeps = TRY(read_sweeps(settings.sweep->text, context.warnings));
  for (PowerSweep& sweep : sweeps) {
    if (settings.gpu) sweep.gpu = printable(settings.gpu->text);
    TRY(update(settings.work, one_of(curve_work_names), sweep.work));
    if (fold(sweep.gpu).empty() && settings.output) {
      return bad_input("{}: no GPU is named; add a gpu column, or --gpu NAME", sweep.place);
    }
  }
  const SweepFit fit = TRY(fit_sweeps(sweeps, context.catalog, file_name(settings.sweep->text)));
  std::ranges::copy(fit.errors, std::back_inserter(context.report.errors));
  for (const FittedCurve& fitted : fit.curves) {
    TRY(report_curve(fitted, asked, context));
    if (!settings.output) continue;
    const std::string gpu = quote(fitted.curve.gpu);
    if (!fitted.power_known) {
      return bad_input("{}: nothing says what {} draws; add mean_power_w", settings.sweep->text,
                       gpu);
    }
    if (context.catalog.gpu_called(fitted.curve.gpu) == nullptr) {
      context.warnings.push_back(fmt::format(
          "the catalogue has no GPU {}, so its curve serves devices with those words in their "
          "name; to plan for it, describe it with --catalog",
          gpu));
    }
    context.calibration.put(fitted.curve);
  }
  if (!context.report.curve.empty()) return {};
  return bad_input("--at: no sweep has the knob that its unit names; leave the unit out");
}

}  // namespace joulepod
