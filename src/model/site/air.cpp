#include "model/site/air.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/roots.hpp"

namespace joulepod {
namespace {

constexpr double sea_level_pa = 101325;

double saturation_pa(double t) {
  return 611.21 * std::exp((18.678 - t / 234.5) * t / (t + 257.14));
}

/// In kJ for each kilogram of dry air.
double enthalpy(double t, double vapour_pa, double pressure_pa) {
  const double humidity_ratio = 0.62198 * vapour_pa / (pressure_pa - vapour_pa);
  return 1.01 * t + (2500 + 1.84 * t) * humidity_ratio;
}

}  // namespace

double pressure_at(Length altitude) {
  return sea_level_pa * std::pow(1 - 2.25577e-5 * (altitude / units::m), 5.25588);
}

double air_density(double pressure_pa, double temperature_c) {
  return 1.293 * pressure_pa / sea_level_pa * 273.15 / (273.15 + temperature_c);
}

double humidity_from_dew_point(double dry_bulb_c, double dew_point_c) {
  return std::min(1.0, saturation_pa(dew_point_c) / saturation_pa(dry_bulb_c));
}

OutdoorAir outdoor_air(double dry_bulb_c, double humidity, double pressure_pa) {
  // The wet bulb is the temperature at which saturated air has the same enthalpy.
  const double target = enthalpy(dry_bulb_c, humidity * saturation_pa(dry_bulb_c), pressure_pa);
  const auto excess = [&](double wet_bulb_c) {
    return enthalpy(wet_bulb_c, saturation_pa(wet_bulb_c), pressure_pa) - target;
  };
  return {dry_bulb_c, find_root(excess, {dry_bulb_c - 60, dry_bulb_c})};
}

}  // namespace joulepod
