#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/site/site.hpp"

namespace joulepod {

/// A place's typical grid, weather and prices, for any date and with no network.
struct BuiltInSite {
  std::string name;
  std::string title;
  Grid direct;
  std::optional<Grid> lifecycle;
  std::optional<Weather> weather;
  std::optional<Tariff> tariff;
  std::optional<double> liquid_fraction;
};

Result<std::vector<std::string>> built_in_site_names();
Result<BuiltInSite> load_built_in_site(std::string_view name);

}  // namespace joulepod
