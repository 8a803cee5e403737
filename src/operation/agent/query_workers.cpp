#include "operation/agent/query_workers.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/os/process.hpp"
#include "operation/node/user_query.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_workers = 16;
constexpr int most_workers_for_each_user = 4;

}  // namespace

// This path holds the agent's own release even after an upgrade has replaced the file.
QueryWorkers::QueryWorkers(const NodeSettings& settings)
    : command_{"/proc/self/exe", "agent", "answer"} {
  for (const auto& key : node_keys) {
    if (const OptionalSetting& given = settings.*key.setting)
      command_.push_back(fmt::format("--{}={}", replace_all(key.key, "_", "-"), given->text));
  }
}

QueryWorkers::~QueryWorkers() {
  for (const Worker& worker : workers_) ::kill(worker.pid, SIGKILL);
}

Result<void> QueryWorkers::start(const std::string& query, uid_t user, const Descriptor& socket) {
  reap();
  if (workers_.size() >= most_workers ||
      std::ranges::count(workers_, user, &Worker::user) >= most_workers_for_each_user) {
    return {};
  }
  // Make the socket blocking, so that a long reply is not cut short.
  ::fcntl(socket.get(), F_SETFL, 0);
  const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  Invocation invocation{.words = command_,
                        .environment = {fmt::format("{}={}", query_variable, query)}};
  invocation.words.push_back(fmt::format("--uid={}", user));
  const pid_t pid = TRY(start_program(invocation, socket, nowhere));
  workers_.push_back({.pid = pid, .user = user, .deadline = uptime() + user_query_timeout});
  return {};
}

void QueryWorkers::reap() {
  std::erase_if(workers_,
                [](const Worker& worker) { return ::waitpid(worker.pid, nullptr, WNOHANG) != 0; });
  for (const Worker& worker : workers_) {
    if (uptime() > worker.deadline) ::kill(worker.pid, SIGKILL);
  }
}

}  // namespace joulepod
