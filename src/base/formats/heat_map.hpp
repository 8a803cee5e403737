#pragma once

#include <optional>
#include <string>
#include <vector>

namespace joulepod::html {

struct HeatCell {
  /// Empty where it is unknown.
  std::optional<double> value;
  std::string text;
  std::string tooltip;
  /// Drawn hatched.
  bool struck = false;
};

/// A table whose cells are shaded by their values, from none at zero to full at the largest.
struct HeatMap {
  std::string down_title;
  std::string across_title;
  std::vector<std::string> down;
  std::vector<std::string> across;
  std::vector<std::vector<HeatCell>> cells;
};

std::string heat_map(const HeatMap& map);

}  // namespace joulepod::html
