#pragma once

#include "superpod/fabric/checks/survey.hpp"

namespace joulepod {

/// Finds adapters that are absent, or on another leaf or port than their neighbours' are.
void judge_host_cables(const Survey& survey, Deviations& found);

/// The compute hosts, those with no name included.
int count_compute_hosts(const Survey& survey);

}  // namespace joulepod
