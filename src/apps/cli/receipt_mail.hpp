#pragma once

#include "apps/cli/command.hpp"

namespace joulepod {

/// `slurm mail`, which is Slurm's MailProg.
void add_slurm_mail(const Command& slurm);

}  // namespace joulepod
