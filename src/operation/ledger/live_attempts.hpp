#pragma once

#include "operation/ledger/receipt.hpp"

// Running jobs as their meters have them now. A ledger gets their usage only as each row closes.

namespace joulepod {

/// Rows that still grow have no label in the ledger yet, so they are given numbers after its own.
struct LiveAttempt {
  Attempt attempt;
  std::vector<UsageGroup> open_rows;
  std::vector<UsageGroup> held_rows;
  /// Stands in while nothing of it is metered.
  std::vector<UsageGroup> estimate;
};

/// Those that the query asks for, the latest first. Their labels and nodes are added to the lists.
std::vector<LiveAttempt> live_attempts(const LiveUsage& live, const JobQuery& query,
                                       std::vector<Label>& labels, std::vector<std::string>& nodes);

bool is_same_attempt(const Attempt& stored, const Attempt& live);
/// Brings a stored attempt's stays and period up to date.
void add_live_stays(Attempt& stored, const Attempt& live);

}  // namespace joulepod
