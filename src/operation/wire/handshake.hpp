#pragma once

#include <cstdint>

#include "base/core/fields.hpp"
#include "base/core/result.hpp"
#include "base/core/text.hpp"
#include "base/os/secrets.hpp"

// How an agent and the server prove who they are. docs/security.md explains why.
//
// The agent fetches a nonce, then opens a session with a key that only the true server can learn.
// From then on each side signs every message with that key.

namespace joulepod {

inline constexpr const char* nonce_path = "/api/v1/agent/nonce";
inline constexpr const char* agent_session_path = "/api/v1/agent/session";
inline constexpr const char* sync_path = "/api/v1/agent/sync";
inline constexpr const char* signature_header = "x-joulepod-signature";

struct AgentHello {
  std::string node;
  std::string nonce;
  /// Either a MUNGE credential, which holds this record again with the key in it...
  std::string credential;
  std::string key;
  /// ...or a token's id, with proof of its secret...
  std::string token;
  std::string own_nonce;
  std::string proof;
  /// ...or a token of Kubernetes', with `key` beside it. TLS keeps both secret.
  std::string service_account_token;

  [[nodiscard]] std::string transcript() const {
    return fmt::format("{}\n{}\n{}", nonce, own_nonce, node);
  }
};

void fields(auto& field, Like<AgentHello> auto& hello) {
  field("node", hello.node);
  field("nonce", hello.nonce);
  field("credential", hello.credential);
  field("key", hello.key);
  field("token", hello.token);
  field("own_nonce", hello.own_nonce);
  field("proof", hello.proof);
  field("service_account_token", hello.service_account_token);
}

/// A token is "jp_ID_SECRET". As in SCRAM (RFC 5802), the server keeps only the digest of the
/// client's key, which proves nothing by itself, and an agent never sends the secret.
struct TokenKeys {
  std::string id;
  std::string client_key;

  explicit TokenKeys(std::string_view token) : client_key(digest(token)) {
    if (const auto parts = split(token, '_'); parts.size() == 3) id = parts[1];
  }
};

inline std::string token_session_key(const std::string& client_key, const AgentHello& hello) {
  return sign(client_key, "session\n" + hello.transcript());
}

/// `side` is "agent" or "server". The count rises with each message, so none can be played again.
inline std::string message_signature(const std::string& key, std::string_view side,
                                     std::int64_t count, std::string_view body) {
  return sign(key, fmt::format("{}\n{}\n{}", side, count, body));
}

}  // namespace joulepod
