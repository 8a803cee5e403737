#pragma once

#include "superpod/fabric/checks/survey.hpp"

namespace joulepod {

/// Finds missing switches, and cables between switches that are missing, stray or out of place.
void judge_switch_cables(const Survey& survey, Deviations& found);

}  // namespace joulepod
