#pragma once

#include "formats/record.hpp"
#include "slurm/setup.hpp"

namespace joulepod {

Json setup_json(const SetupPlan& plan, bool installed);
/// Each change, and what the administrator does next.
std::string setup_text(const SetupPlan& plan, bool installed);

}  // namespace joulepod
