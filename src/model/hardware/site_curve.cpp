#include "model/hardware/site_curve.hpp"

#include "base/formats/values.hpp"

namespace joulepod {
namespace {

std::vector<CurvePoint> read_curve_points(const TomlTable& table) {
  const std::vector<std::string> cells = table.list("points");
  const auto number = [&](std::size_t i) { return number_in(1e-6, 1e5)(cells[i]).value_or(0); };
  std::vector<CurvePoint> points;
  CurvePoint last;
  for (std::size_t i = 0; i + 2 < cells.size(); i += 3) {
    const CurvePoint point{number(i), number(i + 1), number(i + 2)};
    if (point.setting <= last.setting || point.speed < last.speed || point.power < last.power ||
        point.speed == 0 || point.power == 0) {
      break;
    }
    points.push_back(last = point);
  }
  if (points.size() >= 2 && points.size() * 3 == cells.size()) return points;
  table.fail("points",
             "points must be two or more rising [setting, speed, watts]; write the file again "
             "with joulepod calibrate");
  return {};
}

}  // namespace

Result<void> check_calibration_version(const TomlTable& file) {
  const auto version = file.get(calibration_version_key, integer_in(1, 1'000'000));
  if (!version) {
    return bad_input("{}: not a calibration, as it has no {}; name a file that calibrate wrote",
                     file.where(calibration_version_key), calibration_version_key);
  }
  if (*version <= calibration_version) return {};
  return bad_input(
      "{}: a later release wrote this calibration, as version {}; upgrade joulepod, or calibrate "
      "again",
      file.where(calibration_version_key), *version);
}

std::vector<SiteCurve> read_site_curves(const TomlTable& file) {
  std::vector<SiteCurve> curves;
  const TomlTable gpus = file.table("sweep");
  for (const std::string& gpu : gpus.keys()) {
    for (const auto& [work_name, work] : curve_work_names) {
      const TomlTable knobs = gpus.table(gpu).table(work_name);
      for (const auto& [knob_name, knob] : knob_names) {
        if (!knobs.has(knob_name)) continue;
        const TomlTable table = knobs.table(knob_name);
        SiteCurve curve{printable(gpu), work, knob, printable(table.need("source", parse_text)),
                        read_curve_points(table)};
        if (!curve.points.empty()) curves.push_back(std::move(curve));
      }
    }
  }
  return curves;
}

std::map<std::string, Power> read_host_power(const TomlTable& file) {
  std::map<std::string, Power> powers;
  const TomlTable gpus = file.table("host");
  for (const std::string& gpu : gpus.keys())
    powers[gpu] = gpus.table(gpu).need("power_per_gpu", parse_power);
  return powers;
}

void follow(const SiteCurve& site, PowerCurve& curve) {
  MeasuredCurves measured = curve.measured ? *curve.measured : MeasuredCurves{};
  MeasuredCurve& target = site.work == Work::compute_bound ? measured.compute : measured.memory;
  const double limit = curve.limit / units::W;
  const double top = site.knob == Knob::cap ? limit : curve.top_clock / units::MHz;
  std::vector<CurvePoint>& points = site.knob == Knob::cap ? target.by_cap : target.by_clock;
  points = site.points;
  for (CurvePoint& point : points) point = {point.setting / top, point.speed, point.power / limit};
  curve.measured = std::make_shared<const MeasuredCurves>(std::move(measured));
}

}  // namespace joulepod
