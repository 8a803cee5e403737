#pragma once

#include <optional>

#include "base/core/quantity.hpp"
#include "base/formats/json.hpp"
#include "base/formats/table.hpp"
#include "base/formats/time_zone.hpp"

// Turns providers' JSON answers into tables, so that they take the same path as CSV files.
namespace joulepod {

bool looks_like_json(const TextFile& file);

/// An answer of the WattTime, Electricity Maps or UK Carbon Intensity API.
Result<Table> grid_table_from_json(const TextFile& file);

/// A zone, region or postcode that such an answer names, and that is not the one asked for.
std::optional<std::string> other_zone_in(const JsonInput& answer, std::string_view asked);

struct WeatherTable {
  Table table;
  std::optional<TimeZone> zone;
  std::optional<Length> elevation;
};

/// An Open-Meteo answer with hourly values.
Result<WeatherTable> weather_table_from_json(const TextFile& file);

}  // namespace joulepod
