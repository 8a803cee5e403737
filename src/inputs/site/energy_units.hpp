#pragma once

#include <optional>
#include <string>
#include <string_view>

// Finds "per kWh" and "per MWh" units in headings, however they are spelt.
namespace joulepod {

/// How many g/kWh one of the text's unit is: "gCO₂eq/kWh", "lbs_co2_per_mwh", "kg CO2e per MWh".
std::optional<double> intensity_unit_in(std::string_view text);

struct PriceUnit {
  std::string currency;
  /// How many of the currency per MWh one of the unit is.
  double per_mwh = 1;
};

/// "EUR/MWh", "$/kWh", "price_usd_per_mwh".
std::optional<PriceUnit> price_unit_in(std::string_view text);

/// "$" goes with the code of any dollar, such as USD or CAD.
bool is_same_currency(std::string_view a, std::string_view b);

}  // namespace joulepod
