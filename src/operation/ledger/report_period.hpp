#pragma once

#include "operation/ledger/store.hpp"

namespace joulepod {

struct ReportPeriod {
  Period period;
  /// Days that are left out, since their usage is dated decades from the rest.
  std::vector<Period> stray;
};

/// An open end of the filter's period is where the ledger's usage ends.
Result<ReportPeriod> period_to_report(LedgerSnapshot& ledger, const UsageFilter& filter,
                                      Instant now);

}  // namespace joulepod
