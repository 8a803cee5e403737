#pragma once

#include <optional>
#include <vector>

#include "base/core/load.hpp"
#include "base/core/time.hpp"
#include "model/site/site.hpp"

namespace joulepod {

/// What running a load at a site costs. What the site's data cannot tell is empty.
struct Footprint {
  Energy it;
  Energy facility;
  /// The part of facility − IT that is lost in UPSs and cables; the rest is cooling.
  std::optional<Energy> distribution;
  std::optional<Mass> carbon;
  std::optional<Volume> water;
  std::optional<Money> cost;

  [[nodiscard]] double pue() const { return facility / it; }
  [[nodiscard]] std::optional<Energy> cooling() const {
    return distribution ? std::optional(facility - it - *distribution) : std::nullopt;
  }
  Footprint& operator+=(const Footprint& other);
};

/// A stretch of time in which nothing changes at the site.
struct Conditions {
  Period period;
  std::optional<Intensity> intensity;
  std::optional<Price> price;
  OutdoorAir air;
};

/// Splits a non-empty period wherever the grid, the price or the weather changes.
std::vector<Conditions> conditions_over(const Site& site, Period period);

/// The footprint of a steady IT power through one such stretch.
Footprint footprint(Power it, const Site& site, const Conditions& conditions);

/// The one way from IT power over time to facility energy, carbon, water and cost.
Footprint footprint(const Load& load, const Site& site, Instant start);

}  // namespace joulepod
