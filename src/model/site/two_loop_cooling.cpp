// After Xian Cai, "PUE is blind to the schedule" (2026). With f the liquid fraction:
//
//   PUE = 1 + (1 − f) / COP of air + f / COP of liquid + distribution + other

#include "model/site/two_loop_cooling.hpp"

#include <algorithm>
#include <cmath>

#include "model/site/air.hpp"

namespace joulepod {
namespace {

/// The standard atmosphere's density over that at sea level.
double density_ratio(Length altitude) {
  const double temperature_ratio = 1 - 0.0065 * (altitude / units::m) / 288.15;
  static const double at_sea_level = pressure_at({});
  return pressure_at(altitude) / at_sea_level / temperature_ratio;
}

}  // namespace

double two_loop_pue(const TwoLoopCooling& cooling, Length altitude, double liquid_fraction,
                    double dry_bulb_c) {
  const double density = density_ratio(altitude);
  const auto cop = [&](const CopLoop& loop) {
    if (dry_bulb_c <= loop.free_up_to_c)
      return loop.free_cop * std::pow(density, loop.density_exponent);
    const double lift = std::max(dry_bulb_c + cooling.condenser_approach_k - loop.evaporator_c,
                                 cooling.least_lift_k);
    return std::max(loop.least_cop, cooling.carnot_share * (loop.evaporator_c + 273.15) / lift);
  };
  return 1 + (1 - liquid_fraction) / cop(cooling.air) + liquid_fraction / cop(cooling.liquid) +
         cooling.distribution_loss + cooling.other_overhead;
}

}  // namespace joulepod
