#include "apps/demo/demo.hpp"

#include "apps/cli/command.hpp"
#include "base/formats/record.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/http_server.hpp"
#include "base/os/process.hpp"
#include "operation/wire/server_config.hpp"

namespace joulepod {
namespace {

void announce(const DemoAccess& access, bool json) {
  const std::string link = access.login_link();
  std::string text;
  if (json) {
    text = compact({{"url", access.url},
                    {"login_url", link},
                    {"token_file", access.token_file},
                    {"simulated", true}}) +
           '\n';
  } else {
    text = fmt::format(
        "A simulated 127-node pod is running; Ctrl-C ends it. This link works once:\n\n  {}\n\n"
        "For another: joulepod login --server {} --token-file {}\n",
        link, access.url, shell_word(access.token_file));
  }
  static_cast<void>(write_all(STDOUT_FILENO, text));
  if (::isatty(STDOUT_FILENO) == 0 || !(environment("DISPLAY") || environment("WAYLAND_DISPLAY")))
    return;
  // Where no browser opens, the link above still works.
  static_cast<void>(
      capture({{"sh", "-c", "setsid xdg-open \"$0\" >/dev/null 2>&1 &", access.login_link()}}));
}

}  // namespace

void add_demo(const Command& root) {
  const auto listen = std::make_shared<OptionalSetting>();
  const Command command =
      root.subcommand("demo", "Run the server and console over a simulated pod");
  command.option("--listen", "HOST:PORT", "127.0.0.1:9584 by default; port 0 takes any", *listen);
  command.action([listen](Context& context) -> Result<Output> {
    ListenAddress address = ServerConfig().listen;
    TRY(update(*listen, parse_listen_address, address));
    fmt::print(stderr, "Simulating a week of history...\n");
    TRY(run_demo(address, [&](const DemoAccess& access) { announce(access, context.json); }));
    return Output{};
  });
}

}  // namespace joulepod
