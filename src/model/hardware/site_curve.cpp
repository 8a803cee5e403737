#include "model/hardware/site_curve.hpp"

namespace joulepod {

void apply_site_curve(const SiteCurve& site, PowerCurve& curve) {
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
