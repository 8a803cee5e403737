#include "apps/cli/command.hpp"
#include "apps/config/config.hpp"
#include "base/os/descriptor.hpp"
#include "operation/tune/views/tuning_views.hpp"

namespace joulepod {
namespace {

struct TuneArguments {
  NodeSettings node;
  TuneSettings tune;
};

Result<Output> run(const TuneArguments& arguments, Context& context) {
  const auto print_line = [](std::string_view kind, const std::string& line) {
    static_cast<void>(write_all(STDERR_FILENO, fmt::format("{}: {}\n", kind, printable(line))));
  };
  Warnings warnings;
  const TuneListener listener{
      .warning =
          [&](const std::string& line) {
            warnings.push_back(line);
            print_line("warning", line);
          },
      .probed = [&](const std::vector<Probe>& probes) { print_line("tune", probe_text(probes)); },
      .saved =
          [&](const TuneReport& report) {
            print_line("tune", "saved " + report.profile->spelled_out);
          }};
  const Config config = TRY(load_config(arguments.node, {.gpus = true, .waste = true}));
  const TuneReport report =
      TRY(tune(config, config.waste, arguments.tune, {context.command, context.json}, listener));
  if (context.json) return Output{tuning_json(report, warnings), report.status()};
  // The command's own output stays as it is.
  static_cast<void>(write_all(STDERR_FILENO, '\n' + tuning_text(report)));
  return Output{"", report.status()};
}

}  // namespace

void add_tune(const Command& root) {
  const auto arguments = std::make_shared<TuneArguments>();
  const Command command =
      root.subcommand("tune", "Find the cap or clock with the least energy for a command");
  command.takes_command();
  command.options(tune_keys, arguments->tune);
  command.options(pattern_keys, arguments->tune.steps);
  command.flag("--repeat", "Run the command many times, and time each execution",
               arguments->tune.repeat);
  command.flag("--once", "Run the command only once, as is the default", arguments->tune.once);
  command.flag("--stop", "End the command once it is tuned", arguments->tune.stop);
  command.options(node_keys, arguments->node);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
