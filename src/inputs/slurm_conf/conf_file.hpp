#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/core/result.hpp"

namespace joulepod {

/// One line of slurm.conf, gres.conf or topology.conf.
struct ConfLine {
  std::string file;
  int number = 0;
  /// A backslash continues it on the next line of the file.
  bool continued = false;
  /// Keys are in lower case.
  std::vector<std::pair<std::string, std::string>> pairs;

  [[nodiscard]] std::optional<std::string> get(std::string_view key) const;
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file, number); }
};

/// The lines that set something, with those of included files in their place.
Result<std::vector<ConfLine>> read_conf(const std::string& path);
/// The last line that sets a key.
const ConfLine* line_with(const std::vector<ConfLine>& lines, std::string_view key);
std::optional<std::string> conf_value(const std::vector<ConfLine>& lines, std::string_view key);
/// Whether a key's list has an item of this name, in any letter case: "b" is in "a,B=2" and
/// "a,b:2".
bool conf_lists(const std::vector<ConfLine>& lines, std::string_view key, std::string_view item);
/// $SLURM_CONF, or the first of the usual places that has the file.
std::optional<std::string> find_slurm_conf();

/// The files that a path or a glob pattern in one of Slurm's files names.
std::vector<std::string> files_matching(const std::string& pattern);
/// The text of a script or of one of Slurm's files. Empty if it cannot be read.
std::string text_or_nothing(const std::string& path);

}  // namespace joulepod
