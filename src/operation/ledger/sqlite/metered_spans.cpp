#include "operation/ledger/sqlite/metered_spans.hpp"

#include "operation/ledger/sqlite/tables.hpp"

namespace joulepod {
namespace {

/// Rows are timed by uptime, from which the wall clock drifts.
constexpr Duration most_drift = units::min;

}  // namespace

void store_metered_spans(Database& db, const MeteredTimes& times) {
  for (const auto& [key, periods] : times) {
    const auto [node, stream] = key;
    for (Period span : join_periods(periods, most_drift)) {
      Rows touched = db.query(R"sql(
          DELETE FROM metered
          WHERE stream = :stream AND node = :node AND end_ms >= :from AND start_ms <= :to
          RETURNING start_ms, end_ms)sql",
                              {{":stream", stream},
                               {":node", node},
                               {":from", to_ms(span.begin - most_drift)},
                               {":to", to_ms(span.end + most_drift)}});
      while (touched.next()) span = span.extended_to(period_in(touched));
      db.insert_row("metered", {{"stream", stream},
                                {"node", node},
                                {"start_ms", to_ms(span.begin)},
                                {"end_ms", to_ms(span.end)}});
    }
  }
}

std::vector<Period> metered_spans_of(Database& db, std::int64_t node) {
  std::vector<Period> spans;
  for (Rows rows =
           db.query("SELECT start_ms, end_ms FROM metered WHERE node = ? ORDER BY start_ms", node);
       rows.next();) {
    spans.push_back(period_in(rows));
  }
  return spans;
}

}  // namespace joulepod
