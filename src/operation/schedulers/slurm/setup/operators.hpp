#pragma once

#include "inputs/slurm_conf/conf_file.hpp"

namespace joulepod {

/// Whether a user may change other users' jobs, and if not, why.
enum class SlurmRights {
  /// Root, SlurmUser, an operator or an administrator.
  operates,
  ordinary,
  not_in_database,
  /// Without slurmdbd there are no operators.
  no_database,
};

/// `user` is a name or a uid. Where slurm.conf does not settle it, the controller is asked.
Result<SlurmRights> slurm_rights_of(const std::string& user, const std::string& slurm_conf,
                                    const std::vector<ConfLine>& conf);

}  // namespace joulepod
