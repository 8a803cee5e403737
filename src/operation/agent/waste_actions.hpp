#pragma once

#include "operation/activity/waste_config.hpp"
#include "operation/node/node.hpp"
#include "operation/wire/messages.hpp"

// What the config's [waste] has the agent do. It has no thread, and runs no command.

namespace joulepod {

/// Something to ask of a job's scheduler.
struct WasteOrder {
  WasteActionKind kind = WasteActionKind::notify;
  JobOnNode job;
  std::string stay;
  Activity cause = Activity::unknown;
  std::string message;
  /// Set once the scheduler has refused it.
  std::optional<std::string> error;
};

struct WasteEvents {
  /// Orders that have been carried out or refused since the last pass.
  std::vector<WasteOrder> answered;
  /// From the server's last reply, if that is recent.
  std::vector<WideJob> wide_jobs;
  /// The node has a fault or is not sampled, or the agent is stopping. No action begins, and every
  /// clock is lifted.
  bool holds_back = false;
};

struct WasteDecision {
  std::vector<WasteOrder> orders;
  /// For the node's log. The journal has them for the server's.
  std::vector<WasteAction> actions;
};

/// Lowers idle clocks, and says which users to tell and which jobs to cancel. Only a job's first
/// node does the last two, and only on activity that is known.
WasteDecision respond_to_waste(NodeView& view, const WasteConfig& config,
                               const WasteEvents& events);

/// "job 4711 of amara: cancel, as a dry run: ..."
std::string describe(const WasteAction& action);

}  // namespace joulepod
