#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace joulepod {

/// One line of slurm.conf, gres.conf or topology.conf.
struct ConfLine {
  std::string file;
  int number = 0;
  /// A backslash carries it on past that line of the file.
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
/// $SLURM_CONF, or the first of the usual places that has the file.
std::optional<std::string> find_slurm_conf();

}  // namespace joulepod
