#pragma once

#include <atomic>

#include "operation/wire/credentials.hpp"
#include "operation/wire/messages.hpp"

namespace joulepod {

/// One agent's signed exchanges with the server.
class AgentSession {
 public:
  AgentSession(ServerConfig config, std::string node)
      : config_(std::move(config)), node_(std::move(node)) {}

  /// Opens the session if need be. A reply that the true server did not sign is an error.
  Result<SyncReply> sync(SyncRequest request);
  /// From any thread: makes calls fail within a second, until `resume`.
  void cancel() { cancelled_ = true; }
  void resume() { cancelled_ = false; }
  [[nodiscard]] bool cancelled() const { return cancelled_; }

 private:
  Result<void> open();
  Result<HttpAnswer> call(const char* path, std::optional<std::string> body,
                          std::vector<std::string> headers = {});

  ServerConfig config_;
  std::string node_;
  HttpClient http_;
  std::atomic<bool> cancelled_ = false;
  std::string id_;
  std::string key_;
  std::int64_t count_ = 0;
  int version_ = wire_version;
};

}  // namespace joulepod
