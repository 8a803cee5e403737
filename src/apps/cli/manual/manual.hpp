#pragma once

#include <string>
#include <vector>

// --help, the manual page and the shells' completions, from the command line's own declarations.

namespace joulepod {

struct OptionOutline {
  /// "--cluster", or "JOB.toml" for an argument.
  std::string name;
  /// Empty for a flag that takes no value.
  std::string value;
  std::string help;
  bool required = false;

  [[nodiscard]] bool is_flag() const { return name.starts_with('-'); }
  [[nodiscard]] std::string typed() const { return value.empty() ? name : name + ' ' + value; }
  bool operator==(const OptionOutline&) const = default;
};

struct CommandOutline {
  /// "joulepod profile set"
  std::string invocation;
  std::string help;
  std::vector<OptionOutline> options;
  /// The last words of the commands under it.
  std::vector<std::string> subcommands;
  /// What it takes after "--", if anything.
  std::string after_dashes;
  /// False for one that only has others under it.
  bool runs = false;
};

/// The program comes first, and each command after its parent.
using Outline = std::vector<CommandOutline>;

/// "joulepod when --duration SPAN --power POWER [OPTIONS]"
std::string usage_of(const CommandOutline& command);
/// The --help text of the outline's first command.
std::string help_text(const Outline& outline);
std::string manual_page(const Outline& outline, const std::string& version);
std::string bash_completion(const Outline& outline);
std::string zsh_completion(const Outline& outline);
std::string fish_completion(const Outline& outline);

}  // namespace joulepod
