#include "operation/ledger/sqlite/metered_spans.hpp"

namespace joulepod {
namespace {

/// Rows are timed by uptime, from which the wall clock drifts.
constexpr std::int64_t most_drift_ms = 60'000;

}  // namespace

void MeteredSpans::add(std::int64_t node, std::int64_t stream, std::int64_t start_ms,
                       std::int64_t end_ms) {
  std::vector<Span>& spans = spans_[{node, stream}];
  if (spans.empty() || start_ms > spans.back().end_ms + most_drift_ms ||
      end_ms < spans.back().start_ms - most_drift_ms) {
    return spans.push_back({start_ms, end_ms});
  }
  spans.back() = {std::min(spans.back().start_ms, start_ms), std::max(spans.back().end_ms, end_ms)};
}

void MeteredSpans::store(Database& db) const {
  for (const auto& [key, spans] : spans_) {
    const auto [node, stream] = key;
    for (Span span : spans) {
      for (Rows touched = db.query(
               "DELETE FROM metered WHERE stream = ? AND node = ? AND end_ms >= ? AND start_ms <= ?"
               " RETURNING start_ms, end_ms",
               stream, node, span.start_ms - most_drift_ms, span.end_ms + most_drift_ms);
           touched.next();) {
        span = {std::min(span.start_ms, touched.integer(0)),
                std::max(span.end_ms, touched.integer(1))};
      }
      db.execute("INSERT INTO metered (stream, node, start_ms, end_ms) VALUES (?, ?, ?, ?)", stream,
                 node, span.start_ms, span.end_ms);
    }
  }
}

std::vector<Period> metered_spans_of(Database& db, std::int64_t node) {
  std::vector<Period> spans;
  for (Rows rows =
           db.query("SELECT start_ms, end_ms FROM metered WHERE node = ? ORDER BY start_ms", node);
       rows.next();) {
    spans.push_back({instant_at_ms(rows.integer(0)), instant_at_ms(rows.integer(1))});
  }
  return spans;
}

}  // namespace joulepod
