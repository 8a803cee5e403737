#pragma once

#include "base/os/clock.hpp"
#include "operation/wire/budget_caps.hpp"

// Which part of its ceiling a node holds at one moment, with or without a server.
//
// A ceiling above the node's even share borrows watts that other nodes lend. The server renews the
// lease on them only while the limit would hold if each node that it has not heard from for a third
// of a lease took its share back. So, counting from the last reply:
//
//   up to 1 lease    the ceiling
//   up to 1.5        the lower of the ceiling and the share: borrowers give back
//   from then on     the share: lenders take back
//
// That leaves a sixth of a lease between the last lowering and the first raise. All of it runs on
// uptimes, and windows on the server's clock, so nodes' wall clocks need not agree.

namespace joulepod {

/// A node that the server has not lowered by this long before a window lowers itself.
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
  /// Whether the caps that the ceiling names hold.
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

/// Empty where nothing holds the GPU.
std::optional<BudgetCap> budget_cap(const BudgetCaps& budget_caps, const CapsInForce& in_force,
                                    const std::string& uuid, const PowerRange& range);

}  // namespace joulepod
