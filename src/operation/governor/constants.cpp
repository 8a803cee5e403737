#include "operation/governor/constants.hpp"

#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

Result<GovernorConstants> load_governor_constants() {
  const TomlTable file = TRY(TomlTable::built_in("governor.toml"));
  const TomlTable fitted = TRY(TomlTable::built_in("fitted/counters.toml"));
  const TomlTable counter = file.table("counter");
  const TomlTable demand = file.table("demand");
  const TomlTable bias = fitted.table("dram_bias");
  const Parser<double> share = share_in(0, 1);
  const GovernorConstants constants{
      .least_counter = counter.need("least_level", share),
      .least_coarse_counter = counter.need("least_coarse_level", share),
      .most_scatter = counter.need("most_scatter", share),
      .least_share_of_clock_loss = counter.need("least_share_of_clock_loss", share),
      .memory_bound_counter = counter.need("memory_bound_level", share),
      .busy = demand.need("busy", share),
      .utilisation_rise = demand.need("rise", share),
      .bias = {.floor = bias.need("floor", number_in(0, 1)),
               .slope = bias.need("slope", number_in(0, 1))}};
  TRY(file.finish());
  TRY(fitted.finish());
  return constants;
}

}  // namespace

const GovernorConstants& governor_constants() {
  static const GovernorConstants constants = load_governor_constants().value();
  return constants;
}

}  // namespace joulepod
