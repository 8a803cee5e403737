#pragma once

#include <sys/socket.h>

#include <functional>
#include <list>
#include <vector>

#include "base/core/limits.hpp"
#include "base/os/folder.hpp"

struct pollfd;

namespace joulepod {

/// Answers one line on each connection to a Unix socket that every user may reach. No caller can
/// stall it: a request has a size, a deadline, and a share of the connections.
class LocalServer {
 public:
  /// `peer` holds the caller's credentials, from SO_PEERCRED. A handler that passes `socket` on to
  /// another process returns an empty reply.
  using Handler = std::function<std::string(const std::string& request, const ucred& peer,
                                            const Descriptor& socket)>;

  static Result<LocalServer> listen(const Folder& folder, const std::string& name);

  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] bool has_callers() const { return !callers_.empty(); }
  /// Accepts connections and answers complete requests, without blocking.
  void serve(const Handler& handler);

 private:
  struct Caller {
    Descriptor socket;
    ucred peer{};
    Duration deadline;
    std::string received;
  };

  explicit LocalServer(Descriptor socket) : socket_(std::move(socket)) {}
  void accept_callers();

  Descriptor socket_;
  std::list<Caller> callers_;
};

/// The reply to one line. The server must be root's or the caller's own.
Result<std::string> ask_local_server(const Folder& folder, const std::string& name,
                                     const std::string& request, Duration timeout,
                                     std::size_t most_bytes = limits::settings_file_bytes);

}  // namespace joulepod
