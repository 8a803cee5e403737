#pragma once

#include <optional>
#include <string>

#include "base/formats/timed_table.hpp"
#include "model/site/site.hpp"

namespace joulepod {

struct GridOptions {
  TimeHints time;
  std::optional<Basis> basis;
  /// For a file whose header has no unit: how many g/kWh one of its unit is.
  std::optional<double> unit;
  /// For a file with several series.
  std::optional<std::string> column;
  /// For a part of a series, whose outages are sought once the parts are joined.
  bool keep_zeros = false;
};

/// No grid comes near this; a value above it has the wrong unit.
inline constexpr double highest_g_per_kwh = 3000;

/// Electricity Maps, NESO, WattTime, or any table of time and intensity with its unit in the
/// header.
Result<Grid> read_grid_file(const std::string& path, const GridOptions& options,
                            Warnings& warnings);

Result<Grid> read_grid(const TextFile& file, const GridOptions& options, Warnings& warnings);
Result<Tariff> read_price_file(const std::string& path, const TimeHints& hints, Warnings& warnings);

}  // namespace joulepod
