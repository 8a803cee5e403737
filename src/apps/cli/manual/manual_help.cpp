#include <algorithm>

#include "apps/cli/manual/manual.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {

std::string usage_of(const CommandOutline& command) {
  std::string usage = command.invocation;
  if (!command.subcommands.empty()) usage += command.runs ? " [COMMAND]" : " COMMAND";
  for (const OptionOutline& option : command.options) {
    if (option.required) {
      usage += ' ' + option.typed();
    } else if (!option.is_flag()) {
      usage += " [" + option.name + ']';
    }
  }
  usage += " [OPTIONS]";
  return command.after_dashes.empty() ? usage : usage + " -- " + command.after_dashes;
}

std::string help_text(const Outline& outline) {
  const CommandOutline& command = outline.front();
  Sheet arguments{.align = "ll"}, subcommands{.align = "ll"}, flags{.align = "ll"};
  for (const OptionOutline& option : command.options) {
    Sheet& sheet = option.is_flag() ? flags : arguments;
    sheet.rows.push_back({option.typed(), option.help});
  }
  flags.rows.push_back({"-h, --help", "Print this help"});
  for (const std::string& name : command.subcommands) {
    const auto inner =
        std::ranges::find(outline, command.invocation + ' ' + name, &CommandOutline::invocation);
    subcommands.rows.push_back({name, inner->help});
  }
  const auto section = [](const std::string& title, const Sheet& sheet) {
    return sheet.rows.empty() ? "" : '\n' + title + ":\n" + to_text(sheet);
  };
  return wrapped(command.help) + wrapped(usage_of(command), "Usage: ", "         ") +
         section("Arguments", arguments) + section("Subcommands", subcommands) +
         section("Options", flags);
}

}  // namespace joulepod
