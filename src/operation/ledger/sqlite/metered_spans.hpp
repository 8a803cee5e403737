#pragma once

#include <map>

#include "operation/ledger/sqlite/database.hpp"
#include "operation/ledger/usage.hpp"

// The times that each stream of each node has metered. They are made from the rows themselves,
// since a clock that is stepped puts one stream's rows far apart.

namespace joulepod {

/// Gathers rows' times, and adds them to the table.
class MeteredSpans {
 public:
  void add(std::int64_t node, std::int64_t stream, std::int64_t start_ms, std::int64_t end_ms);
  void store(Database& db) const;

 private:
  struct Span {
    std::int64_t start_ms = 0;
    std::int64_t end_ms = 0;
  };

  /// By node and stream.
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Span>> spans_;
};

/// In order of their starts.
std::vector<Period> metered_spans_of(Database& db, std::int64_t node);

}  // namespace joulepod
