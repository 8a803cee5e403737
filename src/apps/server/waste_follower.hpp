#pragma once

#include "apps/server/fleet.hpp"
#include "apps/server/store.hpp"

namespace joulepod {

/// The server's part in the actions of [waste], which the agents take. It tells each agent what its
/// wasteful jobs do on their other nodes, and audits what the agents have done.
class WasteFollower {
 public:
  /// Both must outlive it.
  WasteFollower(Fleet& fleet, Store& store) : fleet_(fleet), store_(store) {}

  /// Call it about every second, from one thread.
  void follow(const AgentReports& reports);

 private:
  Result<void> audit_actions(const AgentReport& report);

  Fleet& fleet_;
  Store& store_;
  /// By node: the time of its latest action that is in the audit log.
  std::map<std::string, Instant> audited_until_;
};

}  // namespace joulepod
