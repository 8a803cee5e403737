#pragma once

#include <cstdint>
#include <optional>

#include "operation/ledger/usage_group.hpp"

// Savings as a ledger gives them back. Stays, attempts and nodes are the ledger's own numbers.

namespace joulepod {

/// One part of a stay's saving, which is taken as spread evenly over the stay.
struct StoredSaving {
  std::int64_t stay = 0;
  std::int64_t attempt = 0;
  std::int64_t node = 0;
  JobOwner owner;
  Period period;
  Epochs epochs;
  bool simulated = false;
  /// Empty for an experiment that was too short.
  std::optional<SavingPart> part;
};

/// How long an attempt was held back for a cleaner grid.
struct StoredDeferral {
  Duration span;
  Epochs epochs;
};

}  // namespace joulepod
