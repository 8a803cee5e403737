#include "inputs/site/plant_file.hpp"

#include "base/formats/values.hpp"

namespace joulepod {

void update_plant(const TomlTable& table, CoolingPlant& plant) {
  PlantDesign& design = plant.design;
  table.update("load", share_in(0, 1), plant.load);
  table.update("capacity", parse_power, plant.capacity);
  table.update("air_supply_c", number_in(0, 40), design.air_supply_c);
  table.update("liquid_supply_c", number_in(0, 60), design.liquid_supply_c);
  table.update("water_rise_k", number_in(1, 30), design.water_rise_k);
  table.update("air_rise_k", number_in(1, 40), design.air_rise_k);
  table.update("tower_approach_k", number_in(0, 20), design.tower_approach_k);
  table.update("exchanger_approach_k", number_in(0, 20), design.exchanger_approach_k);
  table.update("tower_range_k", number_in(1, 20), design.tower_range_k);
  table.update("room_fan_pa", number_in(0, 5e3), design.room_fan_pa);
  table.update("tower_fan_pa", number_in(0, 5e3), design.tower_fan_pa);
  table.update("loop_pump_pa", number_in(0, 1e6), design.loop_pump_pa);
  table.update("tower_pump_pa", number_in(0, 1e6), design.tower_pump_pa);
  table.update("fan_efficiency", share_in(0.1, 1), design.fan_efficiency);
  table.update("pump_efficiency", share_in(0.1, 1), design.pump_efficiency);
  table.update("lowest_fan_speed", share_in(0, 1), design.lowest_fan_speed);
  table.update("water_to_air_ratio", number_in(0.1, 10), design.water_to_air_ratio);
  table.update("fixed_loss", share_in(0, 0.5), design.fixed_loss);
  table.update("proportional_loss", share_in(0, 0.5), design.proportional_loss);
  table.update("concentration_cycles", number_in(1.1, 50), design.concentration_cycles);
}

Result<CoolingDefaults> load_cooling_defaults() {
  const TomlTable file = TRY(TomlTable::built_in("cooling.toml"));
  CoolingDefaults defaults{.pue = file.need("assumed_pue", number_in(1, 3))};
  update_plant(file.table("cooling"), defaults.plant);
  TRY(file.finish());
  return defaults;
}

}  // namespace joulepod
