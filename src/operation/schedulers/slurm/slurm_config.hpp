#pragma once

#include <map>

#include "operation/node/node_config.hpp"

namespace joulepod {

/// The config's [slurm].
struct SlurmConfig {
  bool fail_on_error = false;
  std::string job_keyword = "wpps";
  std::map<std::string, ProfileName> partition_defaults;
  std::map<std::string, ProfileName> account_defaults;
  std::optional<std::string> gres_conf;
  /// As the file has it.
  std::optional<std::string> jobs_directory;
};

/// It also sets `node.jobs`, whose keys are in this section.
SlurmConfig read_slurm_config(ConfigFile& file, NodeConfig& node);

}  // namespace joulepod
