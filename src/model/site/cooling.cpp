// After Lei and Masanet (Energy 2020, 117556), with a smooth hand-over from towers to chillers,
// variable-speed fans and a second loop. Each function gives watts for each watt of heat.

#include "model/site/cooling.hpp"

#include <algorithm>

namespace joulepod {
namespace {

constexpr double air_heat_capacity = 1005;    // J/(kg·K)
constexpr double water_heat_capacity = 4186;  // J/(kg·K)
constexpr double water_density = 1000;        // kg/m³
constexpr double latent_heat = 2.45e6;        // J/kg
constexpr double room_air_c = 25;
/// The density at which the fans' pressures are stated: sea level, 20 °C.
constexpr double rated_density = 1.205;

/// Volume flow goes as 1/density and pressure as density × flow², so power goes as 1/density².
/// By the same laws it goes as the cube of the speed, which follows the load down to a floor.
double fan_power(const PlantDesign& design, double rated_pa, double kg_per_joule, double density,
                 double load) {
  const double thinning = rated_density / density;
  const double speed = std::max(load, design.lowest_fan_speed);
  return kg_per_joule / rated_density * rated_pa / design.fan_efficiency * thinning * thinning *
         speed * speed * speed / load;
}

double pump_power(const PlantDesign& design, double pressure_pa, double rise_k) {
  return pressure_pa / (water_density * water_heat_capacity * rise_k * design.pump_efficiency);
}

/// The published fit turns upward in extreme heat; it is held at its lowest point from there.
double chiller_cop(double condenser_c, double load) {
  const double turning_point = (0.760621 - 0.084615 * load) / (2 * 0.008840);
  const double t = std::min(condenser_c, turning_point);
  return std::max(1.5, 16.798751 + 0.008840 * t * t - 0.760621 * t - 8.528931 * load * load +
                           9.885294 * load + 0.084615 * load * t);
}

/// The share of a loop's heat left to the chillers: none while tower water is colder than the
/// supply, all once it is as warm as the return.
double chilled_share(const PlantDesign& design, double tower_water_c, double supply_c) {
  const double x = std::clamp(
      (tower_water_c + design.exchanger_approach_k - supply_c) / design.water_rise_k, 0.0, 1.0);
  return x * x * (3 - 2 * x);
}

/// ASHRAE lowers the highest inlet temperature of class A1 and A2 by 1 K per 300 m above 900 m.
double altitude_derating_k(Length altitude) {
  return std::max(0.0, altitude / units::m - 900) / 300;
}

/// In cold air much of a tower's heat leaves by convection; from about 30 °C all of it evaporates.
double evaporated_share(double dry_bulb_c) { return std::clamp(0.6 + dry_bulb_c / 75, 0.4, 1.0); }

}  // namespace

Overhead overhead(const CoolingPlant& plant, const OutdoorAir& air, Power it) {
  const PlantDesign& design = plant.design;
  const double load =
      std::clamp(plant.load + (plant.capacity ? it / *plant.capacity : 0), 0.02, 1.0);
  const double pressure = pressure_at(plant.altitude);

  const double losses = design.proportional_loss + design.fixed_loss / load;
  const double room_heat = 1 - plant.liquid_fraction + losses;
  const double room_fans =
      room_heat * fan_power(design, design.room_fan_pa, 1 / (air_heat_capacity * design.air_rise_k),
                            air_density(pressure, room_air_c), load);
  const double air_loop = room_heat + room_fans;
  const double loops = air_loop + plant.liquid_fraction;

  const double sink_c = air.wet_bulb_c + design.dry_bulb_weight * (air.dry_bulb_c - air.wet_bulb_c);
  const double tower_water_c = sink_c + design.tower_approach_k;
  const double air_supply_c = design.air_supply_c - altitude_derating_k(plant.altitude);
  const double chilled =
      air_loop * chilled_share(design, tower_water_c, air_supply_c) +
      plant.liquid_fraction * chilled_share(design, tower_water_c, design.liquid_supply_c);
  const double chillers = design.chiller_power_factor * chilled / chiller_cop(tower_water_c, load);

  const double rejected = loops + chillers;
  const double tower_air =
      1 / (water_heat_capacity * design.tower_range_k * design.water_to_air_ratio);
  const double tower_fans = rejected * fan_power(design, design.tower_fan_pa, tower_air,
                                                 air_density(pressure, air.dry_bulb_c), load);
  const double pumps = loops * pump_power(design, design.loop_pump_pa, design.water_rise_k) +
                       rejected * pump_power(design, design.tower_pump_pa, design.tower_range_k);

  // Water is also bled off, to keep the salts that evaporation leaves from building up.
  const double cubic_metres_per_joule = rejected * evaporated_share(air.dry_bulb_c) / latent_heat /
                                        water_density * design.concentration_cycles /
                                        (design.concentration_cycles - 1);
  const double other = design.proportional_cooling + design.fixed_cooling / load;
  return {.cooling = (room_fans + chillers + tower_fans + pumps + other) * it,
          .distribution = losses * it,
          .water = Volume(cubic_metres_per_joule) / units::J * it};
}

}  // namespace joulepod
