#pragma once

#include <map>

#include "operation/ledger/sqlite/database.hpp"
#include "operation/ledger/usage.hpp"

// The times that each stream of each node has metered. They are made from the rows themselves,
// since a clock that is stepped puts one stream's rows far apart.

namespace joulepod {

/// The periods of rows, by node and stream.
using MeteredTimes = std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Period>>;

/// Joins them to the spans that the table has.
void store_metered_spans(Database& db, const MeteredTimes& times);

/// In order of their starts.
std::vector<Period> metered_spans_of(Database& db, std::int64_t node);

}  // namespace joulepod
