#pragma once

#include "operation/node/lease.hpp"
#include "operation/wire/messages.hpp"

namespace joulepod {

/// What an agent owes the server, and what it has to take from it. It has no thread, clock or
/// socket of its own.
class SyncState {
 public:
  /// Takes the node's state after a pass. True if the server should hear of it at once.
  bool show(AgentReport report);
  /// The server's policy, if the node does not have it yet.
  [[nodiscard]] const std::optional<NodePolicy>& new_policy() const { return wanted_; }
  /// The last reply calls for a pass that has not been shown yet.
  [[nodiscard]] bool needs_pass() const { return wanted_ || recheck_; }
  [[nodiscard]] bool has_report() const { return report_.has_value(); }

  /// It needs a report, and has no usage yet.
  SyncRequest next_request();
  /// `keep` stores the contact for the node's passes.
  void take_reply(const SyncReply& reply, Duration asked_at, const Moment& now,
                  const std::function<Result<void>(const Contact&)>& keep);

 private:
  void take_lease(const LeaseGrant& grant, Duration asked_at, const Moment& now,
                  const std::function<Result<void>(const Contact&)>& keep);

  std::optional<AgentReport> report_;
  /// The last that was sent.
  std::optional<AgentReport> last_sent_;
  std::optional<NodePolicy> wanted_;
  bool recheck_ = false;

  /// Of the last reply that was kept.
  std::optional<ServerStamp> stamp_;
  Duration replied_at_;
  /// The node may have taken its share up to this uptime, so only a later pass knows its caps.
  Duration alone_until_;
};

}  // namespace joulepod
