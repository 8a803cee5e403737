#pragma once

#include <functional>

#include "operation/schedulers/kubernetes/kubernetes_config.hpp"

// A plugin's side of the Node Resource Interface (containerd/nri, pkg/api/api.proto). One socket
// carries two connections in frames, and each connection speaks ttrpc.

namespace joulepod {

struct ContainerName {
  ObjectName pod;
  std::string name;
};

/// It changes no container and refuses none, so a fault of its own stops no pod.
class NriProtocol {
 public:
  /// The runtime waits for each call, for at most 2 s.
  struct Handlers {
    std::function<void()> registered;
    std::function<void(const ContainerName&)> creating;
    std::function<void(const ContainerName&)> stopped;
  };

  explicit NriProtocol(Handlers handlers) : handlers_(std::move(handlers)) {}

  /// What to send first.
  static std::string registration();
  /// Takes the next bytes from the runtime, and returns those to send.
  Result<std::string> receive(std::string_view bytes);

 private:
  Result<std::string> answer_requests();
  Result<std::string> answer(std::string_view request);

  Handlers handlers_;
  std::string frames_;
  /// What has come on the connection for the runtime's calls.
  std::string requests_;
};

}  // namespace joulepod
