#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/core/named.hpp"
#include "base/core/time.hpp"
#include "model/site/air.hpp"

namespace joulepod {

/// A plant with an air loop and a liquid loop, each cooled by evaporative towers for as long as the
/// weather allows and by chillers beyond that. catalog/cooling.toml explains each constant.
struct PlantDesign {
  double air_supply_c = 0;
  double liquid_supply_c = 0;
  double water_rise_k = 0;
  double air_rise_k = 0;
  double tower_approach_k = 0;
  double exchanger_approach_k = 0;
  double tower_range_k = 0;
  double room_fan_pa = 0;
  double tower_fan_pa = 0;
  double loop_pump_pa = 0;
  double tower_pump_pa = 0;
  double fan_efficiency = 0;
  double pump_efficiency = 0;
  double lowest_fan_speed = 0;
  double water_to_air_ratio = 0;
  double fixed_loss = 0;
  double proportional_loss = 0;
  double concentration_cycles = 0;
  double fixed_cooling = 0;
  double proportional_cooling = 0;
  double chiller_power_factor = 1;
  double dry_bulb_weight = 0;
};

/// What a plant was fitted to, and how well it predicts.
struct PlantFit {
  /// Empty if the site had no name.
  std::string site;
  Period period;
  int hours = 0;
  double measured_pue = 1;
  /// The mean relative error of an hour's facility energy, in hours that were left out of the fit.
  double held_out_error = 0;
  /// The range of the dry bulb in those hours. Outside it the fit is an extrapolation.
  double coldest_c = 0;
  double warmest_c = 0;
};

struct CoolingPlant {
  PlantDesign design;
  Length altitude;
  /// The share of IT heat that leaves in the liquid loop.
  double liquid_fraction = 0;
  /// The share of the plant's capacity in use. With `capacity`, the job's own power adds to it.
  double load = 0;
  std::optional<Power> capacity;
  /// Empty for a plant that no meter has checked.
  std::optional<PlantFit> fit;
};

/// What the facility spends on top of some IT power: its pro rata share of the plant's.
struct Overhead {
  Power cooling;
  Power distribution;
  /// For each second.
  Quantity<Dimension{.second = -1, .metre = 3}> water;
};

/// Never falls as the air gets warmer or damper.
Overhead overhead(const CoolingPlant& plant, const OutdoorAir& air, Power it);

}  // namespace joulepod
