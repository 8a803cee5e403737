#pragma once

#include "base/formats/toml.hpp"
#include "model/site/cooling.hpp"

namespace joulepod {

struct CoolingDefaults {
  CoolingPlant plant;
  /// For a site with neither weather nor a PUE.
  double pue = 0;
};

Result<CoolingDefaults> load_cooling_defaults();

/// Applies the keys of a [cooling] table. Mistakes are reported by the file's `finish`.
void update_plant(const TomlTable& table, CoolingPlant& plant);

}  // namespace joulepod
