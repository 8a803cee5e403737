#pragma once

#include "formats/record.hpp"
#include "slurm/setup.hpp"

namespace joulepod {

Json setup_json(const std::vector<SetupStep>& steps, bool installed);
std::string setup_text(const std::vector<SetupStep>& steps, bool installed);

}  // namespace joulepod
