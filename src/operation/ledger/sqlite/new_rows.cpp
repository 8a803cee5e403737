#include "operation/ledger/sqlite/new_rows.hpp"

namespace joulepod {
namespace {

bool is_within(const Amounts& part, const Amounts& whole) {
  return part.gpu_ms <= whole.gpu_ms && part.gpu_mj <= whole.gpu_mj &&
         part.host_mj <= whole.host_mj && part.host_measured_mj <= whole.host_measured_mj &&
         part.throttled_ms <= whole.throttled_ms;
}

bool is_first_part_of(const StoredUsage& stored, const UsageRow& row) {
  return stored.end_ms < to_ms(row.period.end) && is_within(stored.amounts, row.amounts);
}

bool includes_row(const StoredUsage& stored, const UsageRow& row) {
  if (stored.end_ms == to_ms(row.period.end)) return stored.amounts == row.amounts;
  return stored.end_ms > to_ms(row.period.end) && is_within(row.amounts, stored.amounts);
}

}  // namespace

std::int64_t mix_numbers(std::initializer_list<std::int64_t> numbers) {
  // The finaliser of SplitMix64.
  std::uint64_t mixed = 0;
  for (const std::int64_t number : numbers) {
    mixed += static_cast<std::uint64_t>(number) + 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    mixed ^= mixed >> 31;
  }
  return static_cast<std::int64_t>(mixed >> 12) + 1;
}

NewRows::Stream& NewRows::stream_numbered(std::int64_t number) {
  const auto [entry, is_new] = streams_.try_emplace(number);
  Stream& stream = entry->second;
  if (!is_new) return stream;
  stream.nodes = {node_};
  for (Rows rows = db_.query("SELECT DISTINCT node FROM metered WHERE stream = ? AND node != ?",
                             number, node_);
       rows.next();) {
    stream.nodes.push_back(rows.integer("node"));
  }
  if (Rows rows =
          db_.query("SELECT last_sequence, end_ms FROM pruned_streams WHERE stream = ?", number);
      rows.next()) {
    stream.pruned_to_sequence = rows.integer("last_sequence");
    stream.pruned_to_ms = rows.integer("end_ms");
  }
  return stream;
}

std::optional<StoredUsage> NewRows::stored_as(const UsageRow& row, std::int64_t node) {
  Rows rows = db_.query("SELECT * FROM usage WHERE node = ? AND stream = ? AND sequence = ?", node,
                        row.stream, row.sequence);
  return rows.next() ? std::optional(stored_usage_in(rows)) : std::nullopt;
}

/// A restored journal lacks the jobs of that time, so its meter has counted their energy as
/// unattributed, and the rest as idle.
void NewRows::leave_out_time_before(std::int64_t counted_to_ms, UsageRow& row) {
  const Instant counted_to = instant_at_ms(counted_to_ms);
  if (counted_to <= row.period.begin || counted_to >= row.period.end) return;
  if (row.kind.use == Use::unattributed && row.amounts.gpu_ms == 0) {
    std::int64_t counted_mj = 0;
    for (Rows rows = db_.query(
             USAGE_BETWEEN("AND node = :node AND stay IS NOT NULL"),
             {{":from", to_ms(row.period.begin)}, {":to", counted_to_ms}, {":node", node_}});
         rows.next();) {
      counted_mj += rows.integer("gpu_mj");
    }
    row.amounts.gpu_mj -= std::min(row.amounts.gpu_mj, counted_mj);
  } else {
    take_share(row.amounts, (counted_to - row.period.begin) / row.period.length());
  }
  row.period.begin = counted_to;
}

std::optional<UsageRow> NewRows::new_part_of(UsageRow row) {
  row.period.end = std::max(row.period.end, instant_at_ms(to_ms(row.period.begin) + 1));
  const std::int64_t number = row.stream;
  std::optional<UsageRow> part = under_free_numbers(std::move(row));
  if (!part) return part;
  // A meter whose journal was restored within one boot counts the time since the copy again.
  Stream& stream = stream_numbered(number);
  if (part->stream != number && !stream.counted_to_ms) {
    stream.counted_to_ms =
        db_.integer("SELECT max(end_ms) FROM metered WHERE stream = ? AND node = ?", number, node_);
  }
  if (stream.counted_to_ms) leave_out_time_before(*stream.counted_to_ms, *part);
  return part;
}

std::optional<UsageRow> NewRows::under_free_numbers(UsageRow row) {
  while (true) {
    const Stream& stream = stream_numbered(row.stream);
    if (row.sequence <= stream.pruned_to_sequence && to_ms(row.period.end) <= stream.pruned_to_ms)
      return std::nullopt;
    bool numbers_are_taken = false;
    for (const std::int64_t node : stream.nodes) {
      const std::optional<StoredUsage> stored = stored_as(row, node);
      if (!stored) continue;
      const bool same_start = stored->start_ms == to_ms(row.period.begin);
      if (node == node_) {
        const std::int64_t end_ms = to_ms(row.period.end);
        if (stored->end_ms == end_ms || (same_start && stored->end_ms > end_ms))
          return std::nullopt;
        numbers_are_taken = true;
        break;
      }
      if (same_start && includes_row(*stored, row)) return std::nullopt;
      if (same_start && is_first_part_of(*stored, row)) {
        row.period.begin = instant_at_ms(stored->end_ms);
        row.amounts -= stored->amounts;
        numbers_are_taken = true;
        break;
      }
    }
    if (!numbers_are_taken) return row;
    row.stream = mix_numbers({row.stream, to_ms(row.period.begin)});
  }
}

}  // namespace joulepod
