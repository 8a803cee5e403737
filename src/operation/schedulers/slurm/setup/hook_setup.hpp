#pragma once

#include "operation/schedulers/slurm/setup/setup.hpp"

namespace joulepod {

/// Adds to the plan what makes Slurm call joulepod beside the site's own hooks. `key` is "Prolog"
/// or "Epilog".
Result<void> plan_hook(const SetupOptions& options, const std::vector<ConfLine>& conf,
                       const std::string& key, SetupPlan& plan);

}  // namespace joulepod
