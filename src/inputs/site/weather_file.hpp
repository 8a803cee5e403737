#pragma once

#include <string>

#include "base/formats/timed_table.hpp"
#include "model/site/site.hpp"

namespace joulepod {

/// EPW, Open-Meteo's JSON or CSV, or any table of time, temperature and humidity or dew point.
Result<Weather> read_weather_file(const std::string& path, const TimeHints& hints,
                                  Warnings& warnings);

Result<Weather> read_weather(const TextFile& file, const TimeHints& hints, Warnings& warnings);

/// An EnergyPlus file, which is a typical year and so serves any date.
Result<Weather> read_epw(Table table, Warnings& warnings);

inline constexpr double lowest_air_c = -90;
inline constexpr double highest_air_c = 60;

}  // namespace joulepod
