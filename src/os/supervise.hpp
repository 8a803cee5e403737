#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/signals.hpp"
#include "os/users.hpp"

namespace joulepod {

/// Runs a command as a user and stands in for it. From the moment it is made, signals that would
/// end this process wait for the command instead, so that there is always a chance to clean up.
class Supervisor {
 public:
  struct Task {
    std::vector<std::string> words;
    User user;
    /// NAME=VALUE, on top of the caller's own.
    std::vector<std::string> environment;
    /// Called this often while the command runs.
    Duration interval;
    std::function<void()> meanwhile;
    bool output_to_stderr = false;
  };

  /// The command's exit status as a shell gives it: 127 if it is not found, 128 + N after signal N.
  [[nodiscard]] Result<int> run(const Task& task) const;

 private:
  Signals signals_{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE};
};

}  // namespace joulepod
