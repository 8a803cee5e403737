#include "support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace joulepod::test {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

JsonInput Finished::json() const {
  JsonInput value = JsonInput::parse(out, nullptr, /*allow_exceptions=*/false);
  if (value.is_discarded()) throw std::runtime_error("no JSON in: " + out + err);
  return value;
}

Process::Process(const Words& command, const Words& environment) {
  Words words = Words{"env"} + environment + command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const std::string out_path = folder_ / "out";
  const std::string err_path = folder_ / "err";
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(out_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644), STDOUT_FILENO);
  dup2(open(err_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644), STDERR_FILENO);
  execv("/usr/bin/env", argv.data());
  _exit(127);
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

Finished Process::wait() {
  if (!status_) {
    int status = 0;
    wait4(pid_, &status, 0, &usage_);
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return {*status_, out(), err(), static_cast<double>(usage_.ru_maxrss) * 1024 / 1e6,
          seconds(usage_.ru_utime) + seconds(usage_.ru_stime)};
}

Finished Process::stop(int signal) {
  if (!status_) kill(pid_, signal);
  return wait();
}

Finished run(const Words& command, const Words& environment) {
  return Process(command, environment).wait();
}

std::string joulepod_path() { return in_build("bin/joulepod"); }

Finished joulepod(const Words& arguments, const Words& environment) {
  return run(Words{joulepod_path()} + arguments, environment);
}

bool installed(const std::string& program) {
  return run({"sh", "-c", "PATH=$PATH:/usr/sbin; command -v \"$0\"", program}).status == 0;
}

bool eventually(const std::function<bool()>& condition, double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

std::string rendered_by_chromium(const std::string& path) {
  const TempDir profile;
  Words command{"chromium",
                "--headless",
                "--disable-gpu",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + profile.path()};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  return run(command + Words{"--dump-dom", "file://" + path}).out;
}

}  // namespace joulepod::test
