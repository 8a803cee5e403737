#include "apps/cli/manual/manual.hpp"

#include "apps/cli/command.hpp"
#include "base/formats/json.hpp"

namespace joulepod {

void add_manual(const Command& root) {
  const auto print = [](const std::string& text, const Context& context) -> Result<Output> {
    return Output{context.json ? to_text(Json{{"text", text}}) : text};
  };
  root.subcommand("manual", "Print the manual page: joulepod manual | man -l -")
      .action([root, print](Context& context) {
        return print(manual_page(root.outline(), JOULEPOD_VERSION), context);
      });
  const Command completion = root.subcommand("completion", "Print a shell's completions");
  for (const auto& [shell, script] : {std::pair{"bash", &bash_completion},
                                      {"zsh", &zsh_completion},
                                      {"fish", &fish_completion}}) {
    completion.subcommand(shell, fmt::format("Print the completions for {}", shell))
        .action([root, print, script = script](Context& context) {
          return print(script(root.outline()), context);
        });
  }
}

}  // namespace joulepod
