#pragma once

#include "base/os/secrets.hpp"
#include "operation/ledger/delivery.hpp"
#include "operation/node/node.hpp"

// What an agent and the server say to each other. docs/security.md explains why.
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
  /// ...or a token's id, with proof of its secret.
  std::string token;
  std::string own_nonce;
  std::string proof;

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

/// Names one reply by when the server sent it.
struct ServerStamp {
  /// New at each start.
  std::string server;
  Duration uptime;
};

void fields(auto& field, Like<ServerStamp> auto& stamp) {
  field("server", stamp.server);
  field("uptime_s", stamp.uptime);
}

/// As of the moment at which the reply is sent.
struct LeaseGrant {
  ServerStamp stamp;
  Instant server_time;
  /// How long the server held the request.
  Duration waited;
  /// How much longer the node may keep its ceiling.
  Duration left;
};

void fields(auto& field, Like<LeaseGrant> auto& grant) {
  field("stamp", grant.stamp);
  field("server_time", grant.server_time);
  field("waited_s", grant.waited);
  field("left_s", grant.left);
}

struct SyncRequest {
  NodeReport report;
  std::optional<UsageDelivery> usage;
  /// Lets the server hold its reply until there is news, or the next report is due.
  bool wait = false;
  /// The last reply that the node has kept. Empty if it may hold its share since then.
  std::optional<ServerStamp> heard;
};

void fields(auto& field, Like<SyncRequest> auto& request) {
  field("report", request.report);
  field("usage", request.usage);
  field("wait", request.wait);
  field("heard", request.heard);
}

struct SyncReply {
  NodePolicy policy;
  /// How far the server has the node's ledger.
  UsageCursor usage;
  std::optional<LeaseGrant> lease;
};

void fields(auto& field, Like<SyncReply> auto& reply) {
  field("policy", reply.policy);
  field("usage", reply.usage);
  field("lease", reply.lease);
}

}  // namespace joulepod
