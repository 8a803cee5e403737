#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "model/hardware/power_curve.hpp"

// Curves fitted to a site's own measurements. They are points in watts and megahertz, so they do
// not depend on the built-in constants.
namespace joulepod {

enum class Knob { cap, clock };

inline constexpr std::array<Named<Knob>, 2> knob_names{
    {{"cap", Knob::cap}, {"clock", Knob::clock}}};
inline constexpr std::array<Named<Work>, 2> curve_work_names{
    {{"compute", Work::compute_bound}, {"memory", Work::memory_bound}}};

/// A sweep measures speed and power. Receipts only scale the power of the built-in curve.
enum class CurveOrigin { sweep, receipts };

/// One kind of work on one model of GPU, along one knob.
struct SiteCurve {
  /// A name in the catalogue, or any part of a device's name.
  std::string gpu;
  Work work = Work::compute_bound;
  Knob knob = Knob::cap;
  CurveOrigin origin = CurveOrigin::sweep;
  /// For people to read.
  std::string source;
  /// Settings in watts or megahertz, and power in watts.
  std::vector<CurvePoint> points;
};

/// Makes `curve` use the site's points for that kind of work.
void apply_site_curve(const SiteCurve& site, PowerCurve& curve);

}  // namespace joulepod
