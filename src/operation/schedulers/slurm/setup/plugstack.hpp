#pragma once

#include "inputs/slurm_conf/conf_file.hpp"

namespace joulepod {

/// The line of plugstack.conf that loads joulepod's plugin.
struct PluginLine {
  bool optional = false;
  /// Slurm looks for a relative one in its PluginDir.
  std::string path;
};

std::string plugstack_path(const std::string& slurm_conf, const std::vector<ConfLine>& conf);
/// Also from an included file.
std::optional<PluginLine> plugin_line_in(const std::string& plugstack);

struct PluginTrial {
  bool loaded = false;
  /// Slurm's error message about the plugin.
  std::string complaint;
};

/// Has this host's sbatch load its plugins. It fails where sbatch does not mention this one.
Result<PluginTrial> try_plugin(const std::string& slurm_conf);

}  // namespace joulepod
