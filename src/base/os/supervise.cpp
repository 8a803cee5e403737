#include "base/os/supervise.hpp"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

/// Copies the command's stdout or stderr to a stream of this process.
class Relay {
 public:
  Result<void> open(int target) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("make a pipe");
    from_ = Descriptor(ends[0]);
    inlet_ = Descriptor(ends[1]);
    target_ = target;
    ::fcntl(from_.get(), F_SETFL, O_NONBLOCK);
    return {};
  }
  void connect_as(int stream) const {
    if (inlet_) ::dup2(inlet_.get(), stream);
  }
  void close_inlet() { inlet_ = Descriptor(); }
  [[nodiscard]] int fd() const { return from_.get(); }

  /// Forwards up to one pipe buffer of output, and returns the lines that this completes.
  std::string forward() {
    if (!from_) return "";
    std::string text(pipe_bytes, 0);
    const ssize_t got = ::read(from_.get(), text.data(), text.size());
    if (got == 0) from_ = Descriptor();
    if (got <= 0) return "";
    text.resize(got);
    // A failed write must not stop the command.
    static_cast<void>(write_all(target_, text));
    text.insert(0, unfinished_);
    // A progress bar ends no line: it starts the next with a carriage return, and ends in "]".
    const std::size_t end = text.ends_with(']') ? text.size() : text.find_last_of("\r\n") + 1;
    unfinished_ = text.substr(end, pipe_bytes);
    text.resize(end);
    return text;
  }

 private:
  static constexpr std::size_t pipe_bytes = 1 << 16;

  Descriptor from_;
  Descriptor inlet_;
  int target_ = -1;
  std::string unfinished_;
};

bool switch_to_user(const User& user) {
  if (user.uid == ::geteuid()) return true;
  ::setenv("HOME", user.home.c_str(), 1);
  ::setenv("USER", user.name.c_str(), 1);
  ::setenv("LOGNAME", user.name.c_str(), 1);
  return ::initgroups(user.name.c_str(), user.gid) == 0 && ::setgid(user.gid) == 0 &&
         ::setuid(user.uid) == 0;
}

[[noreturn]] void execute(const Supervisor::Task& task) {
  if (switch_to_user(task.user)) {
    for (char* variable : c_strings(task.environment)) {
      if (variable != nullptr) ::putenv(variable);
    }
    ::execvp(task.words.front().c_str(), c_strings(task.words).data());
  }
  const int error = errno;
  fmt::print(stderr, "error: cannot run {}: {}\n", quote(task.words.front()), std::strerror(error));
  ::_exit(error == ENOENT ? 127 : 126);
}

}  // namespace

void Supervisor::forward_signal(pid_t child) {
  const signalfd_siginfo received = signals_.next();
  const auto number = static_cast<int>(received.ssi_signo);
  if (number == SIGCHLD || number == SIGPIPE) return;
  interrupted_ = interrupted_ || (number != SIGUSR1 && number != SIGUSR2);
  // A key on the terminal has already signalled the whole process group.
  const bool typed = received.ssi_code == SI_KERNEL && number != SIGHUP;
  if (!typed) ::kill(child, number);
}

Result<int> Supervisor::run(const Task& task) {
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  Relay out;
  Relay err;
  if (task.watch) {
    TRY(out.open(task.output_to_stderr ? STDERR_FILENO : STDOUT_FILENO));
    TRY(err.open(STDERR_FILENO));
  }
  const pid_t child = ::fork();
  if (child < 0) return system_failure("fork");
  if (child == 0) {
    signals_.release();
    if (task.output_to_stderr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
    out.connect_as(STDOUT_FILENO);
    err.connect_as(STDERR_FILENO);
    execute(task);
  }
  out.close_inlet();
  err.close_inlet();
  const auto relay_output = [&] {
    std::string lines = out.forward();
    if (!lines.empty()) lines += '\n';
    lines += err.forward();
    return lines.empty() || task.watch(lines);
  };

  Duration next_call = uptime();
  bool stopped = false;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    std::array<pollfd, 3> watched{
        {{signals_.fd(), POLLIN, 0}, {out.fd(), POLLIN, 0}, {err.fd(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), poll_milliseconds(next_call - uptime()));
    if (watched[0].revents != 0) forward_signal(child);
    const bool keep_running = relay_output();
    if (!keep_running && !stopped) {
      stopped = true;
      ::kill(child, SIGTERM);
    }
    if (uptime() >= next_call) next_call = task.meanwhile();
  }
  relay_output();
  return exit_status_of(status);
}

}  // namespace joulepod
