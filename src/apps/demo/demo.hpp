#pragma once

#include <functional>
#include <string>

#include "base/os/http_server.hpp"

namespace joulepod {

struct DemoAccess {
  std::string url;
  /// Makes a one-time link for the demonstration's administrator.
  std::function<std::string()> login_link;
  std::string token_file;
};

/// The real server over a simulated pod with a week of history, until SIGINT or SIGTERM. It reads
/// no config, and leaves nothing behind. `ready` is called once the nodes are reporting.
Result<void> run_demo(const ListenAddress& listen,
                      const std::function<void(const DemoAccess&)>& ready);

}  // namespace joulepod
