#pragma once

#include "operation/budget/cap_account.hpp"

// Each node's even share of each limit, for when it has no server. Shares change as caps do:
// none rises until every lower one is confirmed.

namespace joulepod {

/// An enforced limit that holds now, or will.
struct SharedLimit {
  Scope scope;
  /// What the shares add up to. It must also do when nothing follows the weather.
  Power shared;
  std::optional<Instant> from;
  std::optional<Instant> until;
  /// Ceilings are being set for it.
  bool in_force = false;
};

struct SharesOutlook {
  /// No node that answers may hold more than its share.
  bool confirmed = false;
  /// The nodes would keep the limit if the server were lost now.
  bool kept_alone = false;
};

struct EvenShares {
  /// By node. Empty for one that does not answer, or cannot keep it.
  std::vector<Fallback> fallbacks;
  /// By limit.
  std::vector<SharesOutlook> outlooks;
};

EvenShares share_evenly(std::span<const BudgetNode> nodes, std::span<const SharedLimit> limits,
                        Duration lease);

}  // namespace joulepod
