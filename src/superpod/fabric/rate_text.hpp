#pragma once

#include "base/formats/human.hpp"

namespace joulepod {

/// "412 GB/s" or "25.2 TB/s"
inline std::string format(Bandwidth bandwidth) {
  const double gb_per_s = bandwidth / (units::GB / units::s);
  return gb_per_s < 999.5 ? format_number(gb_per_s) + " GB/s"
                          : format_number(gb_per_s / 1000) + " TB/s";
}

}  // namespace joulepod
