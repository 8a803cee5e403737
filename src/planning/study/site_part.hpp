#pragma once

#include <string>

#include "base/formats/toml.hpp"
#include "model/site/site.hpp"

namespace joulepod::study {

/// For a cosine weather that states none, and for curves of PUE against temperature.
inline constexpr double assumed_humidity = 0.5;

struct SitePart {
  Site site;
  /// What the rows call the grid; empty if there is none.
  std::string grid;
  /// The plant before the study's own [cooling]. Its liquid fraction counts only if it is stated.
  CoolingPlant plant;
  bool states_liquid_fraction = false;
};

/// [site], or else [plan], where a job file has the same keys.
TomlTable site_table(const TomlTable& file);

/// Reads the site's keys, [grids.NAME] and [weather.NAME], and loads the files that they name.
Result<SitePart> read_site_part(const TomlTable& file, Warnings& warnings);

}  // namespace joulepod::study
