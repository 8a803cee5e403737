#pragma once

#include "base/os/clock.hpp"
#include "operation/wire/budget_caps.hpp"

// Which caps a node holds at a given moment, with or without a server.
//
// Budget caps above the node's even share borrow watts from other nodes. The server renews their
// lease only while the power limit would still hold if every node that has not reported for a third
// of a lease returned to its share. So, counting from the last reply, a node holds:
//
//   up to 1 lease    the budget caps
//   up to 1.5        the lower of those and the share, so that borrowing nodes come down
//   from then on     the share, so that lending nodes go back up
//
// That leaves a sixth of a lease between the last lowering and the first raise. All of it runs on
// uptimes, and windows on the server's clock, so nodes' wall clocks need not agree.

namespace joulepod {

/// If the server has not lowered a node's caps this long before a limit's window opens, the node
/// lowers them itself.
inline constexpr Duration own_lowering_lead = 7 * units::s;

/// A node's last reply from the server. All but the server's time are the node's uptimes.
struct Contact {
  int version = 1;
  std::string boot_id;
  Duration replied_at;
  Duration leased_until;
  /// The server's clock showed this at some moment between `asked_at` and `replied_at`.
  Instant server_time;
  Duration asked_at;

  [[nodiscard]] Duration answered_at() const { return (asked_at + replied_at) / 2; }
};

void fields(auto& field, Like<Contact> auto& contact) {
  field("version", contact.version);
  field("boot_id", contact.boot_id);
  field("heard_at_s", contact.replied_at);
  field("leased_until_s", contact.leased_until);
  field("server_time", contact.server_time);
  field("asked_at_s", contact.asked_at);
}

/// For a node with no record of a reply in this boot: it has no lease, and counts from now.
Contact assumed_contact(const Moment& now, Duration server_clock_ahead);

struct CapsInForce {
  LeaseState state = LeaseState::leased;
  /// Whether the caps in `BudgetCaps::gpus` apply.
  bool named_caps = false;
  /// The lowest of the shares that hold.
  std::optional<LimitShare> share;

  bool operator==(const CapsInForce&) const = default;
};

void fields(auto& field, Like<CapsInForce> auto& in_force) {
  field("state", in_force.state);
  field("named_caps", in_force.named_caps);
  field("share", in_force.share);
}

CapsInForce caps_in_force(const BudgetCaps& budget_caps, const Contact& contact, Duration uptime);
/// The next uptime at which that may change with no new reply.
std::optional<Duration> next_cap_change(const BudgetCaps& budget_caps, const Contact& contact,
                                        Duration uptime);

struct BudgetCap {
  Power most;
  /// The limit behind it, in words.
  std::string reason;
};

/// Empty if the GPU has no budget cap.
std::optional<BudgetCap> budget_cap(const BudgetCaps& budget_caps, const CapsInForce& in_force,
                                    const std::string& uuid, const PowerRange& range);

}  // namespace joulepod
