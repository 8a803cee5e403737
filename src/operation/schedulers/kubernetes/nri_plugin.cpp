#include "operation/schedulers/kubernetes/nri_plugin.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/os/threads.hpp"

namespace joulepod {
namespace {

constexpr Duration nri_retry_pause = units::s;

Result<Descriptor> connect_to_runtime(const std::string& path) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval timeout{.tv_sec = 2};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return system_failure("connect to " + path);
  return socket;
}

Result<void> send_to_runtime(const Descriptor& socket, std::string_view bytes) {
  const ssize_t sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent != std::ssize(bytes)) return system_failure("answer the container runtime");
  return {};
}

}  // namespace

NriPlugin::NriPlugin(std::string socket, NriProtocol::Handlers handlers,
                     std::function<void(const std::string&)> lost)
    : socket_(std::move(socket)),
      handlers_(std::move(handlers)),
      thread_([this, lost = std::move(lost)](const std::stop_token& stop) {
        for (Duration pause; rest_for(stop, pause); pause = nri_retry_pause) {
          const Result<void> served = serve();
          if (served) return;
          lost(served.error().message);
        }
      }) {}

/// It succeeds only by being stopped.
Result<void> NriPlugin::serve() {
  const Descriptor socket = TRY(connect_to_runtime(socket_));
  NriProtocol protocol(handlers_);
  TRY(send_to_runtime(socket, NriProtocol::registration()));
  for (std::string buffer(std::size_t{64} << 10, '\0');;) {
    std::array<pollfd, 2> watched{{{stopping_.fd(), POLLIN, 0}, {socket.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) return {};
    if (watched[1].revents == 0) continue;
    const ssize_t count = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (count <= 0) return failure("the container runtime has hung up");
    const std::string answers =
        TRY(protocol.receive({buffer.data(), static_cast<std::size_t>(count)}));
    if (!answers.empty()) TRY(send_to_runtime(socket, answers));
  }
}

}  // namespace joulepod
