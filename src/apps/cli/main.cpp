#include <algorithm>
#include <array>
#include <cstdio>

#include "apps/cli/command.hpp"
#include "base/core/named.hpp"

namespace joulepod {
namespace {

using Declare = void (*)(const Command&);

/// In the order of --help: plan, apply, measure, and then the cluster.
constexpr auto program_commands = std::to_array<Named<Declare>>({
    {"plan", add_plan},       {"submit", add_submit},       {"when", add_when},
    {"predict", add_predict}, {"sweep", add_sweep},         {"replay", add_replay},
    {"catalog", add_catalog}, {"profile", add_profile},     {"run", add_run},
    {"measure", add_measure}, {"tune", add_tune},           {"budget", add_budget},
    {"sleep", add_sleep},     {"jobs", add_jobs},           {"report", add_report},
    {"waste", add_waste},     {"savings", add_savings},     {"allowance", add_allowance},
    {"import", add_import},   {"calibrate", add_calibrate}, {"pod", add_pod},
    {"slurm", add_slurm},     {"doctor", add_doctor},       {"agent", add_agent},
    {"server", add_server},   {"node", add_node},           {"group", add_group},
    {"login", add_login},     {"demo", add_demo},
});

/// Declares only the command that `word` names: declaring all takes a third of a hook's time.
void declare_commands(const Command& root, std::string_view word) {
  for (const auto& [name, declare] : program_commands) {
    if (name == word) return declare(root);
  }
  for (const auto& command : program_commands) command.value(root);
  add_manual(root);
}

}  // namespace
}  // namespace joulepod

int main(int argc, char** argv) try {
  using namespace joulepod;
  const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  return Command::execute(words, [&](const Command& root) {
    declare_commands(root, words.empty() ? "" : words.front());
  });
} catch (const std::bad_alloc&) {
  static_cast<void>(
      std::fputs("error: out of memory; give a smaller input, or split it\n", stderr));
  return 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "error: %s\n", joulepod::printable(error.what()).c_str()));
  return 1;
}
