#pragma once

#include "operation/ledger/store.hpp"

namespace joulepod {

struct ReportPeriod {
  Period period;
  /// Days that are left out, since their usage is dated decades from the rest.
  std::vector<Period> stray;
  bool has_usage = true;
};

/// An open end of the filter's period is where the ledger's usage ends.
Result<ReportPeriod> period_to_report(LedgerSnapshot& ledger, const UsageFilter& filter,
                                      Instant now);

/// Moves the open ends out to where the meters' readings end, if the filter admits all usage.
Period with_meters(LedgerSnapshot& ledger, const UsageFilter& filter, const ReportPeriod& usage);

}  // namespace joulepod
