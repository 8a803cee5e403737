#pragma once

#include "base/os/descriptor.hpp"
#include "operation/node/node_config.hpp"

namespace joulepod {

/// Holds a worker's query. Unlike an argument, it is not shown to other users.
inline constexpr const char* query_variable = "JOULEPOD_QUERY";

/// The agent answers each user's query in a process of its own, `joulepod agent answer`. So a slow
/// or large one holds up no cap, and leaves no memory behind.
class QueryWorkers {
 public:
  explicit QueryWorkers(const NodeSettings& settings);
  QueryWorkers(const QueryWorkers&) = delete;
  QueryWorkers& operator=(const QueryWorkers&) = delete;
  ~QueryWorkers();

  /// The worker replies on `socket` itself. None is started while the user or the node has too
  /// many.
  Result<void> start(const std::string& query, uid_t user, const Descriptor& socket);
  /// Reaps workers that have exited, and kills those that are past their deadline.
  void reap();

 private:
  struct Worker {
    pid_t pid = 0;
    uid_t user = 0;
    /// As an uptime.
    Duration deadline;
  };

  std::vector<std::string> command_;
  std::vector<Worker> workers_;
};

}  // namespace joulepod
