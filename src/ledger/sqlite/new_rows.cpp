#include "ledger/sqlite/new_rows.hpp"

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

bool takes_in(const StoredUsage& stored, const UsageRow& row) {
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

const NewRows::Stream& NewRows::stream_numbered(std::int64_t number) {
  const auto [entry, is_new] = streams_.try_emplace(number);
  Stream& stream = entry->second;
  if (!is_new) return stream;
  stream.nodes = {node_};
  for (Rows rows = db_.query("SELECT DISTINCT node FROM metered WHERE stream = ? AND node != ?",
                             number, node_);
       rows.next();) {
    stream.nodes.push_back(rows.integer(0));
  }
  if (Rows rows =
          db_.query("SELECT last_sequence, end_ms FROM pruned_streams WHERE stream = ?", number);
      rows.next()) {
    stream.pruned_to_sequence = rows.integer(0);
    stream.pruned_to_ms = rows.integer(1);
  }
  return stream;
}

std::optional<StoredUsage> NewRows::stored_as(const UsageRow& row, std::int64_t node) {
  Rows rows = db_.query("SELECT " USAGE_COLUMNS
                        " FROM usage u WHERE node = ? AND stream = ? AND sequence = ?",
                        node, row.stream, row.sequence);
  return rows.next() ? std::optional(stored_usage_in(rows)) : std::nullopt;
}

std::optional<UsageRow> NewRows::new_part_of(UsageRow row) {
  row.period.end = std::max(row.period.end, instant_at_ms(to_ms(row.period.begin) + 1));
  while (true) {
    const Stream& stream = stream_numbered(row.stream);
    if (row.sequence <= stream.pruned_to_sequence && to_ms(row.period.end) <= stream.pruned_to_ms)
      return std::nullopt;
    bool numbers_are_taken = false;
    for (const std::int64_t node : stream.nodes) {
      const std::optional<StoredUsage> stored = stored_as(row, node);
      if (!stored) continue;
      numbers_are_taken = numbers_are_taken || node == node_;
      if (stored->start_ms != to_ms(row.period.begin)) continue;
      if (is_first_part_of(*stored, row)) {
        row.period.begin = instant_at_ms(stored->end_ms);
        row.amounts -= stored->amounts;
        numbers_are_taken = true;
        break;
      }
      if (node == node_ || takes_in(*stored, row)) return std::nullopt;
    }
    if (!numbers_are_taken) return row;
    row.stream = mix_numbers({row.stream, to_ms(row.period.begin)});
  }
}

}  // namespace joulepod
