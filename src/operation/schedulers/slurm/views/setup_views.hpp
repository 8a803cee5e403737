#pragma once

#include "base/formats/record.hpp"
#include "operation/schedulers/slurm/setup/setup.hpp"

namespace joulepod {

Json setup_json(const SetupPlan& plan, bool installed);
/// Each change, and what the administrator does next.
std::string setup_text(const SetupPlan& plan, bool installed);

}  // namespace joulepod
