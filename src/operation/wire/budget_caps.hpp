#pragma once

#include <cmath>
#include <map>

#include "base/core/time.hpp"
#include "operation/gpu/gpu_setting.hpp"

namespace joulepod {

/// A node's even share of one limit. If every node holds its own, the limit holds with no server.
struct LimitShare {
  /// The limit, in words.
  std::string reason;
  /// By the server's clock.
  std::optional<Instant> from;
  std::optional<Instant> until;
  /// Each GPU's cap, as a percentage of the way from its lowest limit to its highest.
  int percent = 0;
  /// The budget caps already keep this limit, so the share is not needed while the lease lasts.
  bool kept_by_caps = false;

  bool operator==(const LimitShare&) const = default;
};

void fields(auto& field, Like<LimitShare> auto& share) {
  field("reason", share.reason);
  field("from", share.from);
  field("until", share.until);
  field("percent", share.percent);
  field("in_ceiling", share.kept_by_caps);
}

inline Power cap_at_percent(const PowerRange& range, int percent) {
  const double above_lowest = (range.highest - range.lowest) / units::W * percent / 100;
  return range.lowest + std::floor(above_lowest) * units::W;
}

/// What a node does once it has no server. node/lease.hpp has the rules.
struct Fallback {
  /// Empty for budget caps that hold until they are replaced.
  std::optional<Duration> lease;
  /// When the last of the limits that the budget caps were set for ends, by the server's clock.
  std::optional<Instant> caps_until;
  /// One for each limit on the node that has not ended, also those still to come.
  std::vector<LimitShare> shares;

  bool operator==(const Fallback&) const = default;
};

void fields(auto& field, Like<Fallback> auto& fallback) {
  field("lease_s", fallback.lease);
  field("ceiling_until", fallback.caps_until);
  field("shares", fallback.shares);
}

/// The most that a power budget lets each GPU of a node have. It beats every profile.
struct BudgetCaps {
  /// Rises with each change, so that a late message cannot undo a newer one.
  std::int64_t serial = 0;
  /// By UUID; empty if the node has no budget caps. A GPU that it does not name gets its lowest
  /// limit.
  std::map<std::string, Power> gpus;
  /// The limit behind it, in words.
  std::string reason;
  Fallback fallback;

  [[nodiscard]] bool in_force() const { return !gpus.empty(); }
  /// Whether it caps the node now, or will later.
  [[nodiscard]] bool binds() const { return in_force() || !fallback.shares.empty(); }
  bool operator==(const BudgetCaps&) const = default;
};

void fields(auto& field, Like<BudgetCaps> auto& budget_caps) {
  field("serial", budget_caps.serial);
  field("gpus_w", budget_caps.gpus);
  field("reason", budget_caps.reason);
  field("fallback", budget_caps.fallback);
}

// In leases; node/lease.hpp says what they are for.
inline constexpr double leases_until_alone = 1.5;
inline constexpr double leases_until_doubted = 1.0 / 3;
inline constexpr double replies_in_a_lease = 6;
enum class LeaseState { leased, lapsed, alone };
inline constexpr std::array<Named<LeaseState>, 3> lease_state_names{
    {{"leased", LeaseState::leased}, {"lapsed", LeaseState::lapsed}, {"alone", LeaseState::alone}}};
constexpr const auto& names_of(LeaseState /*value*/) { return lease_state_names; }

}  // namespace joulepod
