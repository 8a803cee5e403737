#include "base/os/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <algorithm>
#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"

namespace joulepod {
namespace {

struct Pipe {
  Descriptor reading;
  Descriptor writing;
};

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("make a pipe");
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<std::string> environment_with(std::vector<std::string> variables) {
  const auto name_in_entry = [](std::string_view entry) {
    return entry.substr(0, entry.find('='));
  };
  const std::vector<std::string> changes = variables;
  std::erase_if(variables, [](const std::string& entry) { return !contains(entry, "="); });
  for (char** each = environ; *each != nullptr; ++each) {
    if (std::ranges::count(changes, name_in_entry(*each), name_in_entry) == 0)
      variables.emplace_back(*each);
  }
  return variables;
}

int wait_for_exit(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return exit_status_of(status);
}

}  // namespace

std::optional<ProcessIdentity> identify_process(int pid) {
  const std::string status = read_kernel_file(fmt::format("/proc/{}/stat", pid));
  const std::size_t name_end = status.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  // proc(5): the state is field 3 and the start time field 22.
  const auto after_name = split(std::string_view(status).substr(name_end + 2), ' ');
  if (after_name.size() < 20 || after_name[0] == "Z") return std::nullopt;
  return ProcessIdentity{pid, std::string(after_name[19])};
}

std::string own_program_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::optional<std::string> find_program(const std::string& name) {
  if (contains(name, "/")) return name;
  const std::string folders =
      environment("PATH").value_or("") + ":/usr/local/bin:/usr/bin:/bin:/usr/sbin";
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::string shell_word(const std::string& text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_letter(c) || is_digit(c) || contains("/._-=:,%+@", {&c, 1});
  });
  return plain ? text : "'" + replace_all(text, "'", "'\\''") + "'";
}

Result<pid_t> start_program(const Invocation& invocation, const Descriptor& out,
                            const Descriptor& err) {
  const std::string& name = invocation.words.front();
  const auto program = find_program(name);
  if (!program) return failure("{} is not installed, or not on PATH", name);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  // A daemon blocks signals, and a child that inherited its mask would not respond to SIGTERM.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const int error = ::posix_spawn(&child, program->c_str(), &actions, &attributes,
                                  c_strings(invocation.words).data(),
                                  c_strings(environment_with(invocation.environment)).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return failure("cannot run {}: {}", name, std::strerror(error));
  return child;
}

Result<Captured> capture(const Invocation& invocation) {
  Pipe out = TRY(make_pipe());
  const Descriptor err(::memfd_create("stderr", MFD_CLOEXEC));
  const pid_t child = TRY(start_program(invocation, out.writing, err));
  out.writing = Descriptor();

  auto text = read_all(out.reading.get(), limits::history_file_bytes, invocation.timeout);
  if (!text) ::kill(child, SIGKILL);
  const int status = wait_for_exit(child);
  std::string printed = TRY(located(invocation.words.front(), std::move(text)));
  ::lseek(err.get(), 0, SEEK_SET);
  return Captured{status, std::move(printed), read_all(err.get(), 1 << 20).value_or("")};
}

Result<std::string> run_isolated(const std::function<std::string()>& work, Duration timeout) {
  Pipe answer = TRY(make_pipe());
  const pid_t child = ::fork();
  if (child < 0) return system_failure("fork");
  if (child == 0) {
    // Whoever reads the caller's output would wait for a stuck child that kept it open.
    const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    ::dup2(nowhere.get(), STDOUT_FILENO);
    ::dup2(nowhere.get(), STDERR_FILENO);
    try {
      ::_exit(write_all(answer.writing.get(), work()) ? 0 : 1);
    } catch (const std::exception&) {
      ::_exit(1);
    }
  }
  answer.writing = Descriptor();
  auto text = read_all(answer.reading.get(), limits::data_file_bytes, timeout);
  if (!text) {
    ::kill(child, SIGKILL);
    return text;
  }
  const int status = wait_for_exit(child);
  if (status != 0) return failure("the work stopped with status {}", status);
  return text;
}

Watchdog::Watchdog(Duration timeout) {
  static_cast<void>(std::signal(SIGALRM, [](int) {
    constexpr std::string_view message = "error: the GPU driver did not answer in time\n";
    ::_exit(::write(STDERR_FILENO, message.data(), message.size()) < 0 ? 2 : 1);
  }));
  ::alarm(static_cast<unsigned>(std::ceil(timeout / units::s)));
}

Watchdog::~Watchdog() { ::alarm(0); }

int exit_status_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace joulepod
