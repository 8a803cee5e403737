#pragma once

#include <vector>

#include "base/formats/toml.hpp"
#include "model/site/timetable.hpp"

// Mistakes are reported by the file's `finish`.
namespace joulepod {

/// From the keys `season`, `days` and `hours`, each of which is a range or a list of ranges.
ClockWindow read_clock_window(const TomlTable& table);

/// From the key `holidays`, as `ClockWindow` has them.
std::vector<int> read_holidays(const TomlTable& table);

}  // namespace joulepod
