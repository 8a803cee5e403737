#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "inputs/config_file.hpp"

namespace joulepod {

/// Each is of the facility, so with cooling and losses, as a bill is.
enum class AllowanceMeasure { energy, carbon, cost };

inline constexpr std::array<Named<AllowanceMeasure>, 3> allowance_measure_names{
    {{"energy", AllowanceMeasure::energy},
     {"carbon", AllowanceMeasure::carbon},
     {"cost", AllowanceMeasure::cost}}};
constexpr const auto& names_of(AllowanceMeasure /*value*/) { return allowance_measure_names; }

/// What one account may use of one measure in a calendar month.
struct Allowance {
  std::string account;
  AllowanceMeasure measure = AllowanceMeasure::energy;
  double amount = 0;
  /// "kWh", "kg" or a currency.
  std::string unit;
  /// The share of the amount from which it is nearly used up.
  double alert_at = 0.9;
};

/// The config's [allowances.ACCOUNT] tables, in its order.
std::vector<Allowance> read_allowances(ConfigFile& file);

}  // namespace joulepod
