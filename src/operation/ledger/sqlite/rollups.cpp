#include "operation/ledger/sqlite/rollups.hpp"

namespace joulepod {
namespace {

constexpr std::int64_t metered_flag = 1;
constexpr std::int64_t throttled_flag = 2;

/// As protobuf's sint64: the sign in the lowest bit, then seven bits to a byte.
void pack_number(std::int64_t value, std::string& bytes) {
  auto rest = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  for (; rest >= 0x80; rest >>= 7) bytes += static_cast<char>(rest | 0x80);
  bytes += static_cast<char>(rest);
}

/// It is inlined, since a year's report unpacks a hundred million numbers.
[[gnu::always_inline]] inline std::int64_t unpack_number(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80)
      return static_cast<std::int64_t>(value >> 1) ^ -static_cast<std::int64_t>(value & 1);
  }
  throw std::runtime_error("a roll-up is cut short");
}

void pack_group(const UsageGroup& group, std::int64_t day, std::string& bytes) {
  const Amounts& amounts = group.amounts;
  const std::int64_t flags =
      (group.metered ? metered_flag : 0) | (amounts.throttled_ms ? throttled_flag : 0);
  for (const std::int64_t value :
       {flags, group.label, group.attempt.value_or(0), group.epochs.added,
        group.epochs.removed.value_or(0), amounts.gpu_ms, amounts.gpu_mj, amounts.host_mj,
        amounts.host_measured_mj, amounts.throttled_ms.value_or(0), std::ssize(group.segments)}) {
    pack_number(value, bytes);
  }
  Segment before{.start_ms = day * day_ms, .end_ms = day * day_ms};
  for (const Segment& segment : group.segments) {
    pack_number(segment.start_ms - before.end_ms, bytes);
    pack_number((segment.end_ms - segment.start_ms) - (before.end_ms - before.start_ms), bytes);
    pack_number(segment.it_mj - before.it_mj, bytes);
    before = segment;
  }
}

bool differ_only_in_time(const UsageGroup& one, const UsageGroup& other) {
  return one.attempt == other.attempt && one.label == other.label && one.epochs == other.epochs &&
         one.metered && other.metered &&
         one.amounts.throttled_ms.has_value() == other.amounts.throttled_ms.has_value();
}

UsageGroup part_on(const UsageGroup& row, std::int64_t day) {
  return part_of(row, day * day_ms, (day + 1) * day_ms);
}

}  // namespace

std::pair<std::int64_t, std::int64_t> days_of(const UsageGroup& row) {
  const Segment extent = row.extent();
  return {std::max<std::int64_t>(extent.start_ms, 0) / day_ms,
          std::max<std::int64_t>(extent.end_ms - 1, 0) / day_ms};
}

bool RollupReader::next(UsageGroup& group) {
  if (rest_.empty()) return false;
  const auto unless_zero = [](std::int64_t value) {
    return value == 0 ? std::nullopt : std::optional(value);
  };
  // A local copy stays in registers.
  std::string_view bytes = rest_;
  const std::int64_t flags = unpack_number(bytes);
  group.node = id_ % rollups_in_a_day;
  group.metered = (flags & metered_flag) != 0;
  group.label = unpack_number(bytes);
  group.attempt = unless_zero(unpack_number(bytes));
  group.epochs.added = unpack_number(bytes);
  group.epochs.removed = unless_zero(unpack_number(bytes));
  group.amounts.gpu_ms = unpack_number(bytes);
  group.amounts.gpu_mj = unpack_number(bytes);
  group.amounts.host_mj = unpack_number(bytes);
  group.amounts.host_measured_mj = unpack_number(bytes);
  group.amounts.throttled_ms = unpack_number(bytes);
  if ((flags & throttled_flag) == 0) group.amounts.throttled_ms.reset();

  const std::int64_t segments = unpack_number(bytes);
  if (segments < 1 || segments > std::ssize(bytes))
    throw std::runtime_error("a roll-up is garbled");
  group.segments.resize(segments);
  std::int64_t end_ms = id_ / rollups_in_a_day * day_ms;
  std::int64_t length_ms = 0;
  std::int64_t it_mj = 0;
  for (Segment& segment : group.segments) {
    const std::int64_t start_ms = end_ms + unpack_number(bytes);
    length_ms += unpack_number(bytes);
    it_mj += unpack_number(bytes);
    end_ms = start_ms + length_ms;
    segment = {.start_ms = start_ms, .end_ms = end_ms, .it_mj = it_mj};
  }
  rest_ = bytes;
  return true;
}

std::vector<UsageGroup> read_rollup(Database& db, std::int64_t id) {
  std::vector<UsageGroup> groups;
  Rows rows = db.query("SELECT groups FROM rollups WHERE id = ?", id);
  if (!rows.next()) return groups;
  RollupReader reader(id, rows.bytes("groups"));
  for (UsageGroup group; reader.next(group);) groups.push_back(group);
  return groups;
}

std::vector<UsageGroup>& RollupEditor::groups_of(std::int64_t id) {
  const auto [entry, is_new] = edited_.try_emplace(id);
  if (is_new) entry->second = read_rollup(db_, id);
  return entry->second;
}

void RollupEditor::add_to_day(std::int64_t day, const UsageGroup& part) {
  if (part.segments.empty()) return;
  std::vector<UsageGroup>& groups = groups_of(rollup_id(day, part.node));
  const auto is_alike = [&](const UsageGroup& each) { return differ_only_in_time(each, part); };
  const auto alike =
      part.metered ? std::find_if(groups.rbegin(), groups.rend(), is_alike) : groups.rend();
  if (alike == groups.rend()) return groups.push_back(part);
  alike->append(part);
}

void RollupEditor::add(const UsageGroup& row) {
  const auto [first, last] = days_of(row);
  if (first == last && row.extent().start_ms >= 0) return add_to_day(first, row);
  for (std::int64_t day = first; day <= last; ++day) add_to_day(day, part_on(row, day));
}

void RollupEditor::retire(const UsageGroup& row, std::optional<std::int64_t> epoch) {
  const auto [first, last] = days_of(row);
  for (std::int64_t day = first; day <= last; ++day) {
    const UsageGroup part = part_on(row, day);
    std::vector<UsageGroup>& groups = groups_of(rollup_id(day, row.node));
    const auto found = std::ranges::find_if(groups, [&](const UsageGroup& each) {
      return !each.metered && each.segments == part.segments && each.attempt == part.attempt &&
             each.label == part.label && each.epochs == part.epochs &&
             each.amounts.gpu_ms == part.amounts.gpu_ms;
    });
    if (found == groups.end()) continue;
    found->epochs.removed = epoch;
    if (!epoch) groups.erase(found);
  }
}

void RollupEditor::move_attempt(std::int64_t id, std::int64_t from_attempt,
                                std::int64_t to_attempt) {
  for (UsageGroup& group : groups_of(id)) {
    if (group.attempt == from_attempt) group.attempt = to_attempt;
  }
}

void RollupEditor::flush() {
  for (const auto& [id, groups] : std::exchange(edited_, {})) {
    if (groups.empty()) {
      db_.execute("DELETE FROM rollups WHERE id = ?", id);
      continue;
    }
    std::string bytes;
    for (const UsageGroup& group : groups) pack_group(group, id / rollups_in_a_day, bytes);
    db_.execute("INSERT OR REPLACE INTO rollups (id, groups) VALUES (?, ?)", id, Blob{bytes});
  }
}

}  // namespace joulepod
