#pragma once

#include "node/protocol.hpp"
#include "os/http_server.hpp"
#include "server/store.hpp"

namespace joulepod {

struct Principal {
  std::string name;
  Role role = Role::user;
  /// The token behind it, whose revocation ends it.
  std::string token_id;
  /// For a browser: its session, and what its writes must send.
  std::string session;
  std::string csrf_token;

  /// For the audit log.
  [[nodiscard]] std::string who() const {
    return token_id.empty() ? name : fmt::format("{} (token {})", name, token_id);
  }
};

inline constexpr const char* session_cookie = "joulepod_session";

/// What a MUNGE credential from the command line holds, so that it serves for one request only.
std::string request_binding(std::string_view method, std::string_view target,
                            std::string_view body);

/// Says who a person or a program is: by MUNGE, by a token, or by a browser's session.
class Gate {
 public:
  Gate(const ServerConfig& config, Store& store) : config_(config), store_(store) {}

  Result<Principal> identify(const HttpRequest& request);

  /// A code that opens one session, once.
  std::string issue_login(const Principal& principal, Duration lifetime);
  /// The new session's principal.
  std::optional<Principal> redeem_login(const std::string& code);
  void end_session(const Principal& principal);

 private:
  struct Grant {
    Principal principal;
    /// As an uptime.
    Duration expires;
  };
  /// By the digest of their secret.
  using Grants = std::map<std::string, Grant>;

  Result<Principal> by_munge(const std::string& credential, const HttpRequest& request) const;
  Result<Principal> by_token(const std::string& token);
  Result<Principal> by_session(const std::string& secret);
  std::string add_grant(Grants& grants, const Principal& principal, Duration lifetime);

  const ServerConfig& config_;
  Store& store_;
  std::mutex mutex_;
  Grants logins_;
  Grants sessions_;
};

/// Says which node an agent's message is from.
class AgentGate {
 public:
  AgentGate(const ServerConfig& config, Store& store) : config_(config), store_(store) {}

  [[nodiscard]] std::string nonce() const;
  /// Returns the session's id. A node has one session at a time.
  Result<std::string> open_session(const AgentHello& hello);

  struct Speaker {
    std::string node;
    std::string key;
    std::int64_t count = 0;
    std::string token_id;
  };
  /// Whether the request names a session, before its body has come.
  bool knows_session(const HttpRequest& request);
  Result<Speaker> verify(const HttpRequest& request);

 private:
  Result<Speaker> authenticate(const AgentHello& hello);

  const ServerConfig& config_;
  Store& store_;
  std::string nonce_key_ = random_secret();
  std::mutex mutex_;
  std::map<std::string, Speaker> sessions_;
  std::map<std::string, std::string> session_of_node_;
  /// By when they were issued, for as long as they would be good.
  std::map<std::string, Duration> used_nonces_;
};

/// Token buckets, one for each key.
class RateLimit {
 public:
  RateLimit(double per_second, double burst) : per_second_(per_second), burst_(burst) {}
  bool admits(const std::string& key);

 private:
  double per_second_;
  double burst_;
  std::mutex mutex_;
  /// The uptime at which each bucket is full again.
  std::map<std::string, Duration> full_at_;
  Duration swept_at_;
};

}  // namespace joulepod
