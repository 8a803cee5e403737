#include "operation/node/lease.hpp"

namespace joulepod {
namespace {

/// The most by which two hosts' clock rates differ. A limit's window opens that much sooner and
/// closes that much later.
constexpr double clock_drift = 2e-4;
/// The journal follows the server's clock only to within a second.
constexpr Duration stored_clock_error = 2 * units::s;

/// The earliest uptime at which the server's clock may show `time`.
Duration earliest_uptime(Instant time, const Contact& contact) {
  return contact.asked_at + (time - contact.server_time) * (1 - clock_drift);
}

/// The latest uptime at which the server's clock may show `time`.
Duration latest_uptime(Instant time, const Contact& contact) {
  return contact.replied_at + (time - contact.server_time) * (1 + clock_drift);
}

bool has_passed(const std::optional<Instant>& end, const Contact& contact, Duration uptime) {
  return end && uptime >= latest_uptime(*end, contact);
}

bool share_holds(const LimitShare& share, const Contact& contact, Duration uptime) {
  const bool has_opened = !share.from || share.kept_by_caps ||
                          uptime >= earliest_uptime(*share.from - own_lowering_lead, contact);
  return has_opened && !has_passed(share.until, contact, uptime);
}

Duration alone_at(const Contact& contact, Duration lease) {
  return contact.replied_at + leases_until_alone * lease;
}

}  // namespace

Contact assumed_contact(const Moment& now, Duration server_clock_ahead) {
  return {.boot_id = now.boot_id,
          .replied_at = now.uptime + stored_clock_error,
          .server_time = now.wall + server_clock_ahead,
          .asked_at = now.uptime - stored_clock_error};
}

CapsInForce caps_in_force(const BudgetCaps& budget_caps, const Contact& contact, Duration uptime) {
  CapsInForce in_force{.named_caps = budget_caps.in_force()};
  const std::optional<Duration>& lease = budget_caps.fallback.lease;
  if (!lease) return in_force;
  if (uptime >= contact.leased_until) in_force.state = LeaseState::lapsed;
  if (uptime >= alone_at(contact, *lease)) in_force.state = LeaseState::alone;
  const bool is_over = has_passed(budget_caps.fallback.caps_until, contact, uptime);
  if (is_over || in_force.state == LeaseState::alone) in_force.named_caps = false;

  for (const LimitShare& share : budget_caps.fallback.shares) {
    if (!share_holds(share, contact, uptime)) continue;
    if (share.kept_by_caps && in_force.state == LeaseState::leased) continue;
    if (!in_force.share || share.percent < in_force.share->percent) in_force.share = share;
  }
  return in_force;
}

std::optional<Duration> next_cap_change(const BudgetCaps& budget_caps, const Contact& contact,
                                        Duration uptime) {
  if (!budget_caps.fallback.lease) return std::nullopt;
  std::optional<Duration> next;
  const auto consider = [&](Duration moment) {
    if (moment > uptime) next = std::min(moment, next.value_or(moment));
  };
  consider(contact.leased_until);
  consider(alone_at(contact, *budget_caps.fallback.lease));
  for (const LimitShare& share : budget_caps.fallback.shares) {
    if (share.from) consider(earliest_uptime(*share.from - own_lowering_lead, contact));
    if (share.until) consider(latest_uptime(*share.until, contact));
  }
  return next;
}

std::optional<BudgetCap> budget_cap(const BudgetCaps& budget_caps, const CapsInForce& in_force,
                                    const std::string& uuid, const PowerRange& range) {
  std::optional<BudgetCap> cap;
  if (in_force.named_caps) {
    const auto named = budget_caps.gpus.find(uuid);
    const Power most = named == budget_caps.gpus.end() ? range.lowest : named->second;
    cap = {.most = std::max(range.lowest, most), .reason = budget_caps.reason};
  }
  if (!in_force.share) return cap;
  const Power share = cap_at_percent(range, in_force.share->percent);
  if (!cap || share < cap->most) cap = {.most = share, .reason = in_force.share->reason};
  return cap;
}

}  // namespace joulepod
