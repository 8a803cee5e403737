#pragma once

#include <mutex>

#include "base/os/http_server.hpp"
#include "operation/node/node.hpp"

namespace joulepod {

/// The agent's /metrics and /healthz. It shows what the agent last saw, so a scrape wakes no GPU.
class AgentMetrics {
 public:
  /// Listens on the address, or stops listening if there is none. On failure the old listener
  /// stays.
  Result<void> listen(const std::optional<ListenAddress>& address);
  /// `server_connected` is empty for a node with no server.
  void update(const NodeReport& report, std::span<const HeldSample> samples,
              std::optional<bool> server_connected);
  [[nodiscard]] std::string url() const { return server_ ? server_->url() : ""; }

 private:
  Result<void> start_server(const ListenAddress& address);

  std::optional<ListenAddress> address_;
  std::mutex mutex_;
  std::string text_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace joulepod
