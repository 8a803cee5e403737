#include "inputs/site/plant_file.hpp"

#include <array>

#include "base/formats/values.hpp"

namespace joulepod {

std::span<const PlantKey> plant_design_keys() {
  static constexpr auto keys = std::to_array<PlantKey>({
      {"air_supply_c", &PlantDesign::air_supply_c, number_in, 0, 40},
      {"liquid_supply_c", &PlantDesign::liquid_supply_c, number_in, 0, 60},
      {"water_rise_k", &PlantDesign::water_rise_k, number_in, 1, 30},
      {"air_rise_k", &PlantDesign::air_rise_k, number_in, 1, 40},
      {"tower_approach_k", &PlantDesign::tower_approach_k, number_in, 0, 20},
      {"exchanger_approach_k", &PlantDesign::exchanger_approach_k, number_in, 0, 20},
      {"tower_range_k", &PlantDesign::tower_range_k, number_in, 1, 20},
      {"room_fan_pa", &PlantDesign::room_fan_pa, number_in, 0, 5e3},
      {"tower_fan_pa", &PlantDesign::tower_fan_pa, number_in, 0, 5e3},
      {"loop_pump_pa", &PlantDesign::loop_pump_pa, number_in, 0, 1e6},
      {"tower_pump_pa", &PlantDesign::tower_pump_pa, number_in, 0, 1e6},
      {"fan_efficiency", &PlantDesign::fan_efficiency, share_in, 0.1, 1},
      {"pump_efficiency", &PlantDesign::pump_efficiency, share_in, 0.1, 1},
      {"lowest_fan_speed", &PlantDesign::lowest_fan_speed, share_in, 0, 1},
      {"water_to_air_ratio", &PlantDesign::water_to_air_ratio, number_in, 0.1, 10},
      {"fixed_loss", &PlantDesign::fixed_loss, share_in, 0, 0.5},
      {"proportional_loss", &PlantDesign::proportional_loss, share_in, 0, 0.5},
      {"concentration_cycles", &PlantDesign::concentration_cycles, number_in, 1.1, 50},
      {"fixed_cooling", &PlantDesign::fixed_cooling, share_in, 0, 2},
      {"proportional_cooling", &PlantDesign::proportional_cooling, share_in, 0, 2},
      {"chiller_power_factor", &PlantDesign::chiller_power_factor, number_in, 0.1, 10},
      {"dry_bulb_weight", &PlantDesign::dry_bulb_weight, share_in, 0, 1},
  });
  return keys;
}

void update_plant(const TomlTable& table, CoolingPlant& plant) {
  table.update("load", share_in(0, 1), plant.load);
  table.update("capacity", parse_power, plant.capacity);
  for (const PlantKey& key : plant_design_keys())
    table.update(key.name, key.parser_for(key.least, key.most), plant.design.*key.constant);
}

Result<CoolingDefaults> load_cooling_defaults() {
  const TomlTable file = TRY(TomlTable::built_in("cooling.toml"));
  CoolingDefaults defaults{.pue = file.need("assumed_pue", number_in(1, 3))};
  update_plant(file.table("cooling"), defaults.plant);
  TRY(file.finish());
  return defaults;
}

}  // namespace joulepod
