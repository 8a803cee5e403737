#pragma once

#include "operation/budget/cap_account.hpp"

// Each node's even share of each limit, which it falls back to when it loses the server. As with
// caps, no share rises until every node has confirmed its lower one.

namespace joulepod {

/// An enforced limit that holds now, or will.
struct SharedLimit {
  Scope scope;
  /// What the shares add up to. For a facility limit it assumes the worst PUE, since nodes without
  /// a server cannot follow the weather.
  Power shared;
  std::optional<Instant> from;
  std::optional<Instant> until;
  /// The limit applies now, so budget caps are being set for it.
  bool in_force = false;
};

struct SharesOutlook {
  /// No node that answers may hold more than its share.
  bool confirmed = false;
  /// The nodes would keep the limit if the server were lost now.
  bool kept_alone = false;
};

struct EvenShares {
  /// By node. Empty for a node that does not answer, or that cannot apply a share.
  std::vector<Fallback> fallbacks;
  /// By limit.
  std::vector<SharesOutlook> outlooks;
};

EvenShares share_evenly(std::span<const BudgetNode> nodes, std::span<const SharedLimit> limits,
                        Duration lease);

}  // namespace joulepod
