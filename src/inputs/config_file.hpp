#pragma once

#include <string>
#include <vector>

#include "base/formats/toml.hpp"

// /etc/joulepod/config.toml. Each folder reads its own section; docs/configuration.md explains the
// keys.
namespace joulepod {

enum class Section {
  node,
  baseline,
  profile,
  meter,
  slurm,
  kubernetes,
  agent,
  server,
  budget,
  starts,
  sleep,
  waste,
  governor,
  accounting,
  allowances,
  site
};

/// Each section is parsed and checked only once it is asked for. So a mistake in one, even in its
/// syntax, stops no program that does not use it.
class ConfigFile {
 public:
  /// An empty path stands for a file with nothing in it.
  explicit ConfigFile(std::string path);

  [[nodiscard]] const std::string& path() const { return file_.name; }
  /// The section's table. Ask for every key that it may have.
  TomlTable table(Section section);
  /// The top of the file, with no other section in it.
  TomlTable top_with(Section section);
  /// The first mistake in the sections that were asked for, or outside all sections.
  [[nodiscard]] Result<void> finish() const;

 private:
  TextFile file_;
  Result<void> first_failure_;
  std::vector<TomlTable> opened_;
};

/// The top of the file with one section in it, for a reader that takes only some of its keys.
Result<TomlTable> read_top_with(const std::string& path, Section section);

}  // namespace joulepod
