#pragma once

#include "operation/schedulers/slurm/setup/setup.hpp"

namespace joulepod {

/// Makes a script of joulepod's Slurm's MailProg. It calls the program that was there before.
Result<void> plan_mail(const SetupOptions& options, const std::vector<ConfLine>& conf,
                       SetupPlan& plan);

}  // namespace joulepod
