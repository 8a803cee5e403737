#include "apps/cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <map>

#include "base/core/utf8.hpp"
#include "base/formats/file_warnings.hpp"
#include "base/formats/text_file.hpp"
#include "base/os/descriptor.hpp"

namespace joulepod {
namespace {

/// Second names of flags: those of sbatch, of another command, or another spelling.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> flag_aliases{{
    {"--from", "--since"},
    {"--to", "--until"},
    {"--until", "--to"},
    {"--profile", "--power-profile"},
    {"--deadline", "--finish-by"},
    {"--budget", "--power-limit"},
    {"--catalog", "--catalogue"},
}};

std::string with_alias(const std::string& flag) {
  for (const auto& [name, alias] : flag_aliases) {
    if (name == flag) return fmt::format("{},{}", name, alias);
  }
  return flag;
}

CLI::App* chosen_command(CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? &app : chosen_command(*chosen.front());
}

std::string invocation_of(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name()
                                     : invocation_of(*app.get_parent()) + ' ' + app.get_name();
}

std::string unknown_word_message(const CLI::App& command, const std::string& extra) {
  const bool flag = extra.starts_with('-');
  const std::string word = flag ? extra.substr(0, extra.find('=')) : extra;
  std::vector<std::string> commands;
  std::vector<std::string> flags;
  for (const CLI::App* inner : command.get_subcommands({})) commands.push_back(inner->get_name());
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) flags.push_back(option->get_name());
  }
  std::string_view kind = commands.empty() ? "argument" : "command";
  if (flag) kind = "flag";
  std::string message = fmt::format("unknown {} {}", kind, quote(word));
  if (const auto close = nearest(word, flag ? flags : commands))
    return fmt::format("{}; did you mean {}?", message, quote(*close));
  if (flag && !commands.empty()) message += "; a command's flags come after its name";
  if (!flag && !command.get_footer().empty()) message += "; put -- before the command to run";
  return fmt::format("{}; see {} --help", message, invocation_of(command));
}

/// An unknown word is the cause of most errors, so it is reported in place of CLI11's message.
std::string usage_message(const CLI::App& command, const CLI::ParseError& error) {
  if (const auto extras = command.remaining(); !extras.empty())
    return unknown_word_message(command, extras.front());
  if (const auto chosen = command.get_subcommands(); !chosen.empty())
    return usage_message(*chosen.front(), error);
  return fmt::format("{}; see {} --help", printable(error.what()), invocation_of(command));
}

/// Ignores a failed write, so that a hook does not fail when its log is on a full disk.
void print_message(std::string_view kind, std::string_view text) {
  static_cast<void>(write_all(STDERR_FILENO, fmt::format("{}: {}\n", kind, printable_lines(text))));
}

Result<void> print_now(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return {};
  return failure("cannot write the output: {}", std::strerror(errno));
}

/// Holds short output back until the end, so that a command that fails prints none.
struct Printer {
  bool json = false;
  std::string waiting;

  /// Escapes control characters, also in text that came from a server.
  [[nodiscard]] std::string escaped(std::string text) const {
    return json ? escape_controls_in_json(std::move(text)) : printable_lines(text);
  }

  /// Only whole lines are printed, so no character is split before it is escaped.
  Result<void> add(std::string_view text) {
    constexpr std::size_t bytes_printed_at_once = 64 << 10;
    waiting += text;
    if (waiting.size() < bytes_printed_at_once) return {};
    const std::size_t whole_lines = waiting.rfind('\n') + 1;
    TRY(print_now(escaped(waiting.substr(0, whole_lines))));
    waiting.erase(0, whole_lines);
    return {};
  }
};

int report(const Result<Output>& result, const Warnings& warnings) {
  for (const std::string& warning : warnings) print_message("warning", warning);
  if (!result) {
    print_message("error", result.error().message);
    return result.error().exit_status();
  }
  if (const auto printed = print_now(result->text); !printed)
    return report(Failure(printed.error()), {});
  for (const std::string& error : result->errors) print_message("error", printable(error));
  return result->status;
}

}  // namespace

struct Command::Program {
  Context context;
  std::map<const CLI::App*, Action> actions;
  /// The commands that take another after "--".
  std::vector<std::string> taking_commands;
  OptionalSetting encoding;
};

int Command::execute(std::vector<std::string> words, const std::function<void(Command&)>& declare) {
  CLI::App app("Runs GPU jobs for less energy and carbon, and shows what they cost.", "joulepod");
  app.set_version_flag("--version", "joulepod " JOULEPOD_VERSION);
  app.require_subcommand(0, 1);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  Program program{.context = {.now = {static_cast<double>(std::time(nullptr)) * units::s}}};
  app.add_flag("--json", program.context.json)->group("");
  Command root(&app, &program);
  declare(root);
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  // CLI11 would split and unquote the other command's words.
  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end() &&
      std::ranges::find_first_of(words, program.taking_commands) < dashes) {
    program.context.command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }

  const auto help = [&] { return help_text(Command(chosen_command(app), &program).outline()); };
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return report(Output{help()}, {});
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    return report(bad_input("{}", usage_message(app, error)), {});
  }
  const auto action = program.actions.find(chosen_command(app));
  if (action == program.actions.end()) {
    fmt::print(stderr, "{}", help());
    return static_cast<int>(Error::Kind::bad_input);
  }
  if (program.encoding) {
    const Result<void> known = program.encoding->read(set_data_encoding);
    if (!known) return report(Failure(known.error()), {});
  }
  // These are printed at once, since a server or an agent has no end to wait for.
  set_file_warning_handler([](const std::string& text) { print_message("warning", text); });
  Printer printer{.json = program.context.json};
  program.context.print = [&](std::string_view text) { return printer.add(text); };
  Result<Output> result = action->second(program.context);
  if (result) result->text = printer.escaped(printer.waiting + result->text);
  return report(result, program.context.warnings);
}

Command Command::subcommand(const std::string& name, const std::string& help) const {
  return {app_->add_subcommand(name, help), program_};
}

void Command::argument(const std::string& name, const std::string& help, OptionalSetting& target,
                       bool required) const {
  option(name, "", help, target, required);
}

void Command::option(const std::string& flag, std::string_view value_name, std::string_view help,
                     OptionalSetting& target, bool required) const {
  const auto store = [&target, flag](const std::string& text) { target = Setting{text, flag}; };
  app_->add_option_function<std::string>(with_alias(flag), store, std::string(help))
      ->type_name(std::string(value_name))
      ->required(required);
}

void Command::flag(const std::string& name, const std::string& help, bool& target) const {
  app_->add_flag(name, target, help);
}

void Command::arguments(const std::string& name, const std::string& help,
                        std::vector<std::string>& target) const {
  app_->add_option(name, target, help)
      ->type_name("")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Command::takes_command(const std::string& what) const {
  app_->footer(what);
  program_->taking_commands.push_back(app_->get_name());
}

void Command::action(Action run) const {
  option("--encoding", "NAME", "Of data files with no byte-order mark; UTF-8 by default",
         program_->encoding);
  app_->add_flag_callback(
      "--json", [program = program_] { program->context.json = true; }, "Print one JSON object");
  program_->actions[app_] = std::move(run);
}

Outline Command::outline() const {
  Outline all{{.invocation = invocation_of(*app_),
               .help = app_->get_description(),
               .after_dashes = app_->get_footer(),
               .runs = program_->actions.contains(app_)}};
  for (const CLI::Option* option : app_->get_options()) {
    if (option == app_->get_help_ptr() || option->get_group().empty()) continue;
    all[0].options.push_back(
        {.name = option->get_name() + (option->get_expected_max() > 1 ? "..." : ""),
         .value = option->get_expected_min() > 0 ? option->get_type_name() : "",
         .help = option->get_description(),
         .required = option->get_required()});
  }
  for (CLI::App* inner : app_->get_subcommands({})) {
    all[0].subcommands.push_back(inner->get_name());
    std::ranges::move(Command(inner, program_).outline(), std::back_inserter(all));
  }
  return all;
}

}  // namespace joulepod
