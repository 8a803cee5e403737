#include <fmt/format.h>

#include "apps/cli/manual/manual.hpp"
#include "base/core/text.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

std::string quoted_invocations(const Outline& outline, std::string_view separator) {
  std::vector<std::string> invocations;
  invocations.reserve(outline.size());
  for (const CommandOutline& command : outline)
    invocations.push_back(shell_word(command.invocation));
  return join(invocations, separator);
}

/// From the words $typed and the unfinished one $now, sets $choices. There are none for a flag's
/// value or after "--", where the shell offers files. Both bash and zsh can run it.
std::string completion_lookup(const Outline& outline) {
  std::string cases;
  for (const CommandOutline& command : outline) {
    std::vector<std::string> switches{"--help"}, valued;
    for (const OptionOutline& option : command.options) {
      if (!option.is_flag()) continue;
      if (option.value.empty()) {
        switches.push_back(option.name);
      } else {
        valued.push_back(option.name);
      }
    }
    cases += fmt::format("    {}) choices=({}) switches=({}) valued=({}) ;;\n",
                         shell_word(command.invocation), join(command.subcommands, " "),
                         join(switches, " "), join(valued, " "));
  }
  return fmt::format(R"(  local word known=joulepod
  local -a choices switches valued
  for word in "${{typed[@]}}"; do
    case "$known $word" in
      *' --') known= ;;
      {}) known="$known $word" ;;
    esac
  done
  case $known in
{}  esac
  [[ $now != -* ]] || choices=("${{switches[@]}}" "${{valued[@]}}")
  [[ " ${{valued[*]}} " != *" $word "* ]] || choices=()
)",
                     quoted_invocations(outline, "|"), cases);
}

}  // namespace

std::string bash_completion(const Outline& outline) {
  return fmt::format(R"(_joulepod() {{
  local now=${{COMP_WORDS[COMP_CWORD]}} typed=("${{COMP_WORDS[@]:0:COMP_CWORD}}")
{}  mapfile -t COMPREPLY < <(compgen -W "${{choices[*]}}" -- "$now")
}}
complete -o default -F _joulepod joulepod
)",
                     completion_lookup(outline));
}

std::string zsh_completion(const Outline& outline) {
  return fmt::format(R"(#compdef joulepod
_joulepod() {{
  local now=$PREFIX
  local -a typed=("${{(@)words[1,CURRENT-1]}}")
{}  compset -P 1 '--*=' && choices=()
  compadd -- "${{choices[@]}}" || _files
}}
# This file is either loaded as that function, or sourced.
if [[ $funcstack[1] == _joulepod ]]; then _joulepod "$@"; else compdef _joulepod joulepod; fi
)",
                     completion_lookup(outline));
}

std::string fish_completion(const Outline& outline) {
  std::string text = fmt::format(R"fish(function __joulepod_is
    set -l known joulepod
    for word in (commandline -opc)
        test "$word" = --; and return 1
        contains -- "$known $word" {}; and set known "$known $word"
    end
    test $known = "$argv"
end
)fish",
                                 quoted_invocations(outline, " "));
  const auto offer = [&](const std::string& after, const std::string& what,
                         const std::string& help) {
    text += fmt::format("complete -c joulepod -n {} {} -d {}\n",
                        shell_word("__joulepod_is " + after), what, shell_word(help));
  };
  for (const CommandOutline& command : outline) {
    const std::string& words = command.invocation;
    if (const std::size_t space = words.rfind(' '); space != std::string::npos)
      offer(words.substr(0, space), "-f -a " + words.substr(space + 1), command.help);
    for (const OptionOutline& option : command.options) {
      if (option.is_flag())
        offer(words, "-l " + option.name.substr(2) + (option.value.empty() ? "" : " -rF"),
              option.help);
    }
  }
  return text;
}

}  // namespace joulepod
