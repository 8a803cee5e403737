#pragma once

#include "operation/ledger/report.hpp"

namespace joulepod {

struct CloseOrder {
  Period period;
  Instant now;
  std::string by;
  /// Closes a period that the ledger covers poorly, too.
  bool force = false;
  /// The site's.
  std::string timezone = "UTC";
  /// Only a server knows them.
  std::optional<NodeGroupings> groupings;
};

/// Freezes a period that is over: its rows and groups as they are now, and the factors that
/// `source` gives. Returns what it froze, or nothing if that very period was closed already.
Result<std::optional<FiledFigures>> close_period(LedgerStore& ledger, const CloseOrder& order,
                                                 const FactorSource& source);

struct ReopenOrder {
  Period period;
  Instant now;
  std::string by;
  std::string reason;
};

/// Undoes the closing of exactly that period. The ledger keeps a record, with the filed figures.
Result<Reopening> reopen_period(LedgerStore& ledger, const ReopenOrder& order,
                                const FactorSource& source);

/// The share of the period, over all metered nodes, for which the ledger knows what was used.
double covered_share(const Coverage& coverage, Period period);

/// "12 jobs, 96 GPU-hours, 80 kWh of facility energy and 30 kg CO2e"
std::string describe(const FiledFigures& figures);

}  // namespace joulepod
