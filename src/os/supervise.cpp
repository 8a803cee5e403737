#include "os/supervise.hpp"

#include <grp.h>
#include <poll.h>
#include <sys/wait.h>

#include <cstring>

#include "core/text.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"

namespace joulepod {
namespace {

bool become(const User& user) {
  if (user.uid == ::geteuid()) return true;
  ::setenv("HOME", user.home.c_str(), 1);
  ::setenv("USER", user.name.c_str(), 1);
  ::setenv("LOGNAME", user.name.c_str(), 1);
  return ::initgroups(user.name.c_str(), user.gid) == 0 && ::setgid(user.gid) == 0 &&
         ::setuid(user.uid) == 0;
}

[[noreturn]] void execute(const Supervisor::Task& task) {
  if (task.output_to_stderr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  if (become(task.user)) {
    for (char* variable : c_strings(task.environment)) {
      if (variable != nullptr) ::putenv(variable);
    }
    ::execvp(task.words.front().c_str(), c_strings(task.words).data());
  }
  const int why = errno;
  fmt::print(stderr, "error: cannot run {}: {}\n", quote(task.words.front()), std::strerror(why));
  ::_exit(why == ENOENT ? 127 : 126);
}

}  // namespace

Result<int> Supervisor::run(const Task& task) const {
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t child = ::fork();
  if (child < 0) return system_failure("fork");
  if (child == 0) {
    signals_.release();
    execute(task);
  }
  Duration next_call = uptime() + task.interval;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    pollfd watched{signals_.fd(), POLLIN, 0};
    if (::poll(&watched, 1, poll_milliseconds(next_call - uptime())) > 0) {
      const signalfd_siginfo received = signals_.next();
      const auto number = static_cast<int>(received.ssi_signo);
      // A key on the terminal has already signalled the whole process group.
      const bool typed = received.ssi_code == SI_KERNEL && number != SIGHUP;
      if (number != SIGCHLD && number != SIGPIPE && !typed) ::kill(child, number);
    } else {
      task.meanwhile();
      next_call = uptime() + task.interval;
    }
  }
  return exit_status_of(status);
}

}  // namespace joulepod
