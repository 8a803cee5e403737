#pragma once

#include <string>

#include "base/formats/record.hpp"

namespace joulepod {

enum class WasteActionKind { notify, lower_clock, warn, cancel };

inline constexpr std::array<Named<WasteActionKind>, 4> waste_action_names{
    {{"notify", WasteActionKind::notify},
     {"lower_clock", WasteActionKind::lower_clock},
     {"warn", WasteActionKind::warn},
     {"cancel", WasteActionKind::cancel}}};
constexpr const auto& names_of(WasteActionKind /*value*/) { return waste_action_names; }

/// Something that an agent did about a job's waste, for the audit log.
struct WasteAction {
  /// Each of a node's is later than the one before.
  Instant time;
  WasteActionKind kind = WasteActionKind::notify;
  std::string job_id;
  std::string user;
  /// What the job's user is told, or would be.
  std::string message;
  bool dry_run = false;
  /// Set on a second record, if the scheduler refused.
  std::optional<std::string> error;
};

void fields(auto& field, Like<WasteAction> auto& action) {
  field("time", action.time);
  field("kind", action.kind);
  field("job_id", action.job_id);
  field("user", action.user);
  field("message", action.message);
  field("dry_run", action.dry_run);
  field("error", action.error);
}

}  // namespace joulepod
