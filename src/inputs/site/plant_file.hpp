#pragma once

#include <span>
#include <string_view>

#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"
#include "model/site/cooling.hpp"

namespace joulepod {

struct CoolingDefaults {
  CoolingPlant plant;
  /// For a site with neither weather nor a PUE.
  double pue = 0;
};

Result<CoolingDefaults> load_cooling_defaults();

/// A key of a [cooling] table, with its range.
struct PlantKey {
  std::string_view name;
  double PlantDesign::*constant = nullptr;
  Parser<double> (*parser_for)(double least, double most) = nullptr;
  double least = 0;
  double most = 0;
};

std::span<const PlantKey> plant_design_keys();

/// Applies the keys of a [cooling] table. Mistakes are reported by the file's `finish`.
void update_plant(const TomlTable& table, CoolingPlant& plant);

}  // namespace joulepod
