#pragma once

#include "superpod/fabric/checks/bundles.hpp"

namespace joulepod {

/// A switch that is off is not in the dump. It shows as a rail that a unit lacks, or as the same
/// free ports on each of the switches that should reach it.
void find_absent_switches(const Survey& survey, const std::vector<Bundle>& bundles,
                          Deviations& found);

}  // namespace joulepod
