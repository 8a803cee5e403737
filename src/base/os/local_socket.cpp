#include "base/os/local_socket.hpp"

#include <poll.h>
#include <sys/un.h>

#include <algorithm>
#include <array>

#include "base/core/limits.hpp"
#include "base/os/clock.hpp"

namespace joulepod {
namespace {

/// Through the folder's descriptor, since a socket's path may have only 107 bytes.
sockaddr_un address_in(const Folder& folder, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.fd(), name)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

std::optional<ucred> peer_of(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

}  // namespace

Result<LocalServer> LocalServer::listen(const Folder& folder, const std::string& name) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  folder.remove(name);
  const sockaddr_un address = address_in(folder, name);
  const mode_t mask = ::umask(0111);
  const int bind_status =
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  ::umask(mask);
  if (bind_status != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return system_failure("listen on " + folder.path_of(name));
  }
  return LocalServer(std::move(socket));
}

void LocalServer::add_watched(std::vector<pollfd>& watched) const {
  watched.push_back({socket_.get(), POLLIN, 0});
  for (const Caller& caller : callers_) watched.push_back({caller.socket.get(), POLLIN, 0});
}

void LocalServer::accept_callers() {
  for (std::size_t turn = 0; turn < limits::agent_callers; ++turn) {
    Descriptor socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) return;
    const auto peer = peer_of(socket);
    if (!peer || callers_.size() >= limits::agent_callers) continue;
    const auto same_user = [&](const Caller& other) { return other.peer.uid == peer->uid; };
    if (std::ranges::count_if(callers_, same_user) >= limits::agent_callers_for_each_user) continue;
    callers_.push_back({std::move(socket), *peer, uptime() + limits::agent_request_time});
  }
}

void LocalServer::serve(const Handler& handler) {
  accept_callers();
  callers_.remove_if([&](Caller& caller) {
    std::array<char, limits::agent_request_bytes> block{};
    const ssize_t count = ::read(caller.socket.get(), block.data(), block.size());
    if (count < 0) return errno != EAGAIN || uptime() > caller.deadline;
    caller.received.append(block.data(), count);
    const std::size_t end = caller.received.find('\n');
    if (end == std::string::npos) {
      return count == 0 || caller.received.size() >= block.size() || uptime() > caller.deadline;
    }
    const std::string reply = handler(caller.received.substr(0, end), caller.peer, caller.socket);
    if (!reply.empty()) ::send(caller.socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
    return true;
  });
}

Result<std::string> ask_local_server(const Folder& folder, const std::string& name,
                                     const std::string& request, Duration timeout,
                                     std::size_t most_bytes) {
  const Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = address_in(folder, name);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return system_failure("reach " + folder.path_of(name));
  }
  const auto peer = peer_of(socket);
  if (!peer || (peer->uid != 0 && peer->uid != ::geteuid())) {
    return failure("{} is served by another user than root", folder.path_of(name));
  }
  const std::string line = request + '\n';
  if (::send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL) < 0) {
    return system_failure("write to " + folder.path_of(name));
  }
  return read_all(socket.get(), most_bytes, timeout);
}

}  // namespace joulepod
