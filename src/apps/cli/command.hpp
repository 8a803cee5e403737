#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/cli/manual/manual.hpp"
#include "base/core/text.hpp"
#include "base/core/text_sink.hpp"
#include "base/core/time.hpp"
#include "base/formats/setting.hpp"

namespace CLI {
class App;
}

namespace joulepod {

/// What every command runs with.
struct Context {
  bool json = false;
  /// In whole seconds.
  Instant now;
  /// Printed on stderr when the command ends, whether it succeeds or not.
  Warnings warnings;
  /// The words after "--", for a command that takes another.
  std::vector<std::string> command;
  /// For output that may be long. It is printed as it comes, before the text of the `Output`.
  TextSink print;
};

/// What a command prints on stdout, and its exit status.
struct Output {
  std::string text;
  int status = 0;
  /// What failed on the way, for stderr.
  std::vector<std::string> errors;
};

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, to one file.
/// The targets must live as long as the action: let the action own them.
class Command {
 public:
  using Action = std::function<Result<Output>(Context&)>;

  /// Parses the words after the program's name, runs their command, and returns the exit status.
  static int execute(std::vector<std::string> words, const std::function<void(Command&)>& declare);

  Command subcommand(const std::string& name, const std::string& help) const;
  void argument(const std::string& name, const std::string& help, OptionalSetting& target,
                bool required = true) const;
  /// It also answers to the flag's alias, if there is one.
  void option(const std::string& flag, std::string_view value_name, std::string_view help,
              OptionalSetting& target, bool required = false) const;
  void flag(const std::string& name, const std::string& help, bool& target) const;
  void arguments(const std::string& name, const std::string& help,
                 std::vector<std::string>& target) const;
  /// What follows "--" goes to the context as it is.
  void takes_command(const std::string& what = "COMMAND [ARGUMENTS...]") const;
  /// Also adds --encoding and --json.
  void action(Action run) const;
  /// This command and all under it.
  [[nodiscard]] Outline outline() const;

  template <class Settings, std::size_t N>
  void options(const std::array<SettingKey<Settings>, N>& keys, Settings& settings) const {
    for (const SettingKey<Settings>& key : keys) {
      option("--" + replace_all(key.key, "_", "-"), key.value_name, key.help,
             settings.*key.setting);
    }
  }

 private:
  struct Program;
  Command(CLI::App* app, Program* program) : app_(app), program_(program) {}

  CLI::App* app_;
  Program* program_;
};

void add_plan(const Command& root);
void add_when(const Command& root);
void add_replay(const Command& root);
void add_predict(const Command& root);
void add_sweep(const Command& root);
void add_calibrate(const Command& root);
void add_pod(const Command& root);
void add_pod_design(const Command& pod);
void add_pod_check(const Command& pod);
void add_pod_topology(const Command& pod);
void add_catalog(const Command& root);
void add_profile(const Command& root);
void add_run(const Command& root);
void add_measure(const Command& root);
void add_tune(const Command& root);
void add_slurm(const Command& root);
void add_submit(const Command& root);
void add_budget(const Command& root);
void add_agent(const Command& root);
void add_doctor(const Command& root);
void add_jobs(const Command& root);
void add_report(const Command& root);
void add_waste(const Command& root);
void add_savings(const Command& root);
void add_allowance(const Command& root);
void add_import(const Command& root);
void add_sleep(const Command& root);
void add_node(const Command& root);
void add_group(const Command& root);
void add_login(const Command& root);
void add_server(const Command& root);
void add_demo(const Command& root);
void add_manual(const Command& root);

}  // namespace joulepod
