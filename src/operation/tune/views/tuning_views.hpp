#pragma once

#include "operation/tune/tune.hpp"

namespace joulepod {

/// One line about the latest probe.
std::string probe_text(const std::vector<Probe>& probes);
std::string tuning_text(const TuneReport& report);
std::string tuning_json(const TuneReport& report, const Warnings& warnings);

}  // namespace joulepod
