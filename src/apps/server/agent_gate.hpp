#pragma once

#include "apps/server/store.hpp"
#include "base/os/http_server.hpp"
#include "operation/schedulers/kubernetes/api.hpp"
#include "operation/wire/handshake.hpp"
#include "operation/wire/server_config.hpp"

namespace joulepod {

/// Authenticates agents, and finds which node a message is from.
class AgentGate {
 public:
  AgentGate(const ServerConfig& config, Store& store, KubernetesConfig kubernetes = {})
      : config_(config), store_(store), kubernetes_(std::move(kubernetes)) {}

  [[nodiscard]] std::string nonce() const;
  /// Returns the session's id. A node has one session at a time.
  Result<std::string> open_session(const AgentHello& hello);

  struct AgentIdentity {
    std::string node;
    std::string key;
    std::int64_t count = 0;
    std::string token_id;
  };
  /// Whether the request names a session, before its body has come.
  bool knows_session(const HttpRequest& request);
  Result<AgentIdentity> verify(const HttpRequest& request);

 private:
  Result<AgentIdentity> authenticate(const AgentHello& hello);

  const ServerConfig& config_;
  Store& store_;
  KubernetesConfig kubernetes_;
  KubernetesApi api_server_{kubernetes_};
  std::string nonce_key_ = random_secret();
  std::mutex mutex_;
  std::map<std::string, AgentIdentity> sessions_;
  std::map<std::string, std::string> session_of_node_;
  /// Each used nonce with the uptime of its issue. It is kept until it expires, to refuse replays.
  std::map<std::string, Duration> used_nonces_;
};

}  // namespace joulepod
