#pragma once

#include <thread>

#include "base/os/background.hpp"
#include "operation/schedulers/kubernetes/nri_protocol.hpp"

namespace joulepod {

/// Stays connected to the container runtime, on a thread of its own.
class NriPlugin {
 public:
  /// `lost` is called whenever a connection has ended or could not be made, with the reason.
  NriPlugin(std::string socket, NriProtocol::Handlers handlers,
            std::function<void(const std::string&)> lost);
  ~NriPlugin() { stopping_.raise(); }

 private:
  Result<void> serve();

  std::string socket_;
  NriProtocol::Handlers handlers_;
  Wakeup stopping_;
  std::jthread thread_;
};

}  // namespace joulepod
