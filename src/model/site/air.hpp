#pragma once

#include "base/core/quantity.hpp"

// Moist air, with the equations of Lei and Masanet (Energy 2020, 117556). Temperatures are in °C.
namespace joulepod {

/// The standard atmosphere's pressure, in pascals.
double pressure_at(Length altitude);
/// In kg/m³.
double air_density(double pressure_pa, double temperature_c);
/// Relative humidity, from 0 to 1.
double humidity_from_dew_point(double dry_bulb_c, double dew_point_c);

struct OutdoorAir {
  double dry_bulb_c = 0;
  double wet_bulb_c = 0;
};

/// Solves for the wet bulb at this pressure; the usual closed forms hold only at sea level.
OutdoorAir outdoor_air(double dry_bulb_c, double humidity, double pressure_pa);

}  // namespace joulepod
