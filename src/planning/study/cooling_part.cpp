#include "planning/study/cooling_part.hpp"

#include "base/formats/values.hpp"
#include "inputs/site/plant_file.hpp"
#include "inputs/site/weather_file.hpp"

namespace joulepod::study {
namespace {

constexpr std::array<Named<bool>, 2> is_two_loop{{{"detailed", false}, {"two-loop", true}}};

CopLoop read_loop(const TomlTable& table) {
  return {.free_cop = table.need("free_cop", number_in(0.1, 1000)),
          .density_exponent = table.need("density_exponent", number_in(0, 5)),
          .free_up_to_c = table.need("free_up_to_c", number_in(lowest_air_c, highest_air_c)),
          .evaporator_c = table.need("evaporator_c", number_in(-20, 60)),
          .least_cop = table.need("least_cop", number_in(0.1, 100))};
}

TwoLoopCooling read_two_loop(const TomlTable& table) {
  return {.air = read_loop(table.table("air")),
          .liquid = read_loop(table.table("liquid")),
          .carnot_share = table.need("carnot_share", share_in(0.01, 1)),
          .condenser_approach_k = table.need("condenser_approach_k", number_in(0, 40)),
          .least_lift_k = table.need("least_lift_k", number_in(0.1, 40)),
          .distribution_loss = table.need("distribution_loss", share_in(0, 1)),
          .other_overhead = table.need("other_overhead", share_in(0, 1))};
}

}  // namespace

Result<CoolingPart> read_cooling_part(const TomlTable& file, const SitePart& site) {
  CoolingPart part{.plant = site.plant};
  if (site.states_liquid_fraction) part.liquid_fraction = site.plant.liquid_fraction;
  const TomlTable place = site_table(file);
  place.update("pue", number_in(1, 10), part.pue);
  place.update("liquid_fraction", share_in(0, 1), part.liquid_fraction);
  place.update("altitude", parse_altitude, part.plant.altitude);

  const TomlTable cooling = file.table("cooling");
  update_plant(cooling, part.plant);
  const bool two_loop = cooling.get("model", one_of(is_two_loop)).value_or(false);
  if (two_loop && !cooling.has("two_loop")) {
    cooling.fail("model",
                 "the two-loop model needs its constants; copy [cooling.two_loop] from "
                 "examples/plateau-study.toml");
  }
  if (cooling.has("two_loop")) {
    const TwoLoopCooling constants = read_two_loop(cooling.table("two_loop"));
    if (two_loop) part.two_loop = constants;
  }
  if (const auto* fixed = std::get_if<FixedPue>(&site.site.cooling);
      two_loop && fixed != nullptr && fixed->assumed) {
    cooling.fail("model", "the two-loop model needs weather; give the site some");
  }
  if (file.has("rack")) {
    const TomlTable rack = file.table("rack");
    part.rack = {rack.need("power", parse_power), rack.need("air_limit", parse_power)};
  }
  TRY(file.check_values());
  return part;
}

void apply_cooling(const CoolingPart& part, double liquid_fraction, Site& site) {
  if (auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) {
    cooling->plant = part.plant;
    cooling->plant.liquid_fraction = liquid_fraction;
    cooling->two_loop = part.two_loop;
  } else if (part.pue) {
    site.cooling = FixedPue{*part.pue};
  }
}

}  // namespace joulepod::study
