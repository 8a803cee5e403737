#pragma once

#include "base/core/quantity.hpp"

namespace joulepod {

/// A loop with one coefficient of performance (COP) in free cooling, and a chiller's beyond.
struct CopLoop {
  /// At sea level. It goes with the air's density to the power of `density_exponent`.
  double free_cop = 0;
  double density_exponent = 0;
  /// The warmest dry bulb with free cooling.
  double free_up_to_c = 0;
  double evaporator_c = 0;
  double least_cop = 0;
};

/// The cooling model of Cai (2026). It knows nothing of load, humidity or water.
struct TwoLoopCooling {
  CopLoop air;
  CopLoop liquid;
  /// A chiller's COP as a share of Carnot's.
  double carnot_share = 0;
  double condenser_approach_k = 0;
  double least_lift_k = 0;
  /// As shares of IT power.
  double distribution_loss = 0;
  double other_overhead = 0;
};

/// Not monotonic: in thin air the chillers can beat free cooling just past its limit.
double two_loop_pue(const TwoLoopCooling& cooling, Length altitude, double liquid_fraction,
                    double dry_bulb_c);

}  // namespace joulepod
