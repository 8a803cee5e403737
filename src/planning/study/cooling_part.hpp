#pragma once

#include <optional>

#include "planning/study/site_part.hpp"

namespace joulepod::study {

/// Air can carry only so much of a rack's heat away, and liquid must take the rest.
struct Rack {
  Power power;
  Power air_limit;

  [[nodiscard]] double least_liquid_fraction() const {
    return std::max(0.0, 1 - air_limit / power);
  }
};

struct CoolingPart {
  CoolingPlant plant;
  std::optional<TwoLoopCooling> two_loop;
  std::optional<double> pue;
  /// Empty where neither the study nor its site states one.
  std::optional<double> liquid_fraction;
  std::optional<Rack> rack;
};

/// Reads [cooling], [rack], and the site's PUE, liquid fraction and altitude, on top of `site`.
Result<CoolingPart> read_cooling_part(const TomlTable& file, const SitePart& site);

/// Gives the site this cooling. It must be the site that the part was read for.
void apply_cooling(const CoolingPart& part, double liquid_fraction, Site& site);

}  // namespace joulepod::study
