#pragma once

#include "inputs/slurm_conf/conf_file.hpp"

namespace joulepod {

/// One change to one file.
struct SetupStep {
  enum class Kind { script, file, line };

  Kind kind = Kind::line;
  std::string path;
  /// A whole script or file, or a line that ends in a line break.
  std::string text;
  /// The number of the line that it replaces, or that it goes before, in the file as it was found.
  /// With neither, it goes at the end.
  int replaces = 0;
  int before = 0;
};

/// Puts `key=value` in the place of `old`, or at the end of slurm.conf if that is null.
Result<SetupStep> setting_step(const std::string& slurm_conf, const ConfLine* old,
                               const std::string& key, const std::string& value);

/// Writes whole files first, and then each edited file once, so that no line names a file that is
/// not there yet. Keeps each edited file's first state beside it as FILE.before-joulepod.
Result<void> install_steps(const std::vector<SetupStep>& steps);

}  // namespace joulepod
