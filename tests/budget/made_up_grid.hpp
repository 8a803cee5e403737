#pragma once

#include <cmath>

#include "support/testing.hpp"

namespace joulepod::test {

inline const char* const grid_begins = "2024-03-01T00:00Z";

/// Cleanest at noon.
inline double daily_wave(int hour) { return 300 + 200 * std::cos((hour % 24 + 0.5) * M_PI / 12); }

/// A CSV file with a row for each hour from `grid_begins`.
inline std::string hourly_file(int hours, const std::function<double(int)>& value,
                               const std::string& header = "time,g/kWh") {
  std::string text = header + '\n';
  for (int hour = 0; hour < hours; ++hour)
    text +=
        fmt::format("{},{:.2f}\n", format_rfc3339(at(grid_begins) + hour * units::h), value(hour));
  return text;
}

}  // namespace joulepod::test
