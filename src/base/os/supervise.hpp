#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/os/signals.hpp"
#include "base/os/users.hpp"

namespace joulepod {

/// Runs a command as a user, and forwards signals to it. From construction on, signals that would
/// end this process are blocked, so that it can always clean up after the command.
class Supervisor {
 public:
  struct Task {
    std::vector<std::string> words;
    User user;
    /// NAME=VALUE, on top of the caller's own.
    std::vector<std::string> environment;
    /// Called as the command starts, and again whenever the uptime that it returns has come.
    std::function<Duration()> meanwhile;
    bool output_to_stderr = false;
    /// If set, the command's stdout and stderr pass through this process, and this is called with
    /// each batch of complete lines. It returns false to have the command stopped.
    std::function<bool(std::string_view lines)> watch;
  };

  /// The command's exit status as a shell gives it: 127 if it is not found, 128 + N after signal N.
  [[nodiscard]] Result<int> run(const Task& task);
  /// Whether a signal has asked this process to end.
  [[nodiscard]] bool interrupted() const { return interrupted_; }

 private:
  void forward_signal(pid_t child);

  Signals signals_{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE};
  bool interrupted_ = false;
};

}  // namespace joulepod
