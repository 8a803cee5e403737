#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/core/quantity.hpp"
#include "base/core/result.hpp"
#include "base/os/descriptor.hpp"

namespace joulepod {

/// Process ids are reused, but an id and a start time identify one process within a boot.
struct ProcessIdentity {
  int pid = 0;
  std::string started;

  bool operator==(const ProcessIdentity&) const = default;
};

/// Empty if there is no such process, or it has ended.
std::optional<ProcessIdentity> identify_process(int pid);
std::string own_program_path();
std::optional<std::string> environment(const char* name);
/// Looks on PATH and in the usual folders, as hooks have no PATH.
std::optional<std::string> find_program(const std::string& name);
/// Quotes the text as one word for a POSIX shell.
std::string shell_word(const std::string& text);

struct Captured {
  int status = 0;
  std::string out;
  std::string err;
};

struct Invocation {
  std::vector<std::string> words;
  /// NAME=VALUE, on top of the caller's own. A bare NAME hides the caller's.
  std::vector<std::string> environment;
  Duration timeout = 30 * units::s;
};

/// Starts a program with no shell. The caller must reap it, and enforce any timeout.
Result<pid_t> start_program(const Invocation& invocation, const Descriptor& out,
                            const Descriptor& err);

/// Runs a program with no shell, and kills it if it takes too long.
Result<Captured> capture(const Invocation& invocation);

/// Runs `work` in a child process, so that the caller goes on even if it crashes or hangs in the
/// kernel. The caller must have one thread.
Result<std::string> run_isolated(const std::function<std::string()>& work, Duration timeout);

/// Ends the process with status 1 unless it is destroyed in time. A hung driver call cannot be
/// cancelled in any other way.
class Watchdog {
 public:
  explicit Watchdog(Duration timeout);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();
};

/// 128 + N after signal N, as shells have it.
int exit_status_of(int wait_status);
/// A list for exec(), which points into `words`.
std::vector<char*> c_strings(const std::vector<std::string>& words);

}  // namespace joulepod
