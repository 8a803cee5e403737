#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/formats/toml.hpp"
#include "model/site/tariff.hpp"

namespace joulepod {

/// "0.12USD/kWh"
Result<Tariff> parse_constant_price(std::string_view text);

/// What a site's [tariff] table adds to its price.
struct TariffTerms {
  /// For messages: "site.toml:14".
  std::string place;
  TimeZone zone = TimeZone();
  std::string currency;
  /// For each MWh, in the order of the file.
  std::vector<Timetable::Entry> rates;
  bool rates_cover_all_times = false;
  std::vector<DemandCharge> demand;
};

/// Empty for a site with no such table. Mistakes are reported by the file's `finish`.
std::optional<TariffTerms> read_tariff_table(const TomlTable& site);

/// `base` is the price of energy at the times that no rate covers.
Result<Tariff> with_terms(std::optional<Tariff> base, const TariffTerms& terms);

}  // namespace joulepod
