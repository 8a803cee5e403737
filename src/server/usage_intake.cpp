#include "server/usage_intake.hpp"

namespace joulepod {
namespace {

/// Returns the rows that it takes out.
std::vector<UsageRow> drop_false_rows(UsageBatch& batch) {
  if (check_usage(batch)) return {};
  std::map<std::string, std::vector<JobStay>> stays;
  for (const JobStay& stay : batch.stays) stays[stay.key()] = {stay};
  std::vector<UsageRow> dropped;
  for (UsageRow& row : std::exchange(batch.rows, {})) {
    const bool sound = check_usage({batch.node, stays[row.stay], {row}}).has_value();
    (sound ? batch.rows : dropped).push_back(std::move(row));
  }
  return dropped;
}

}  // namespace

UsageIntake::UsageIntake(Ledger ledger, Store& store) : ledger_(std::move(ledger)), store_(store) {
  if (const auto read = read_cursors(true); !read) problem_ = read.error().message;
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void UsageIntake::deliver(UsageDelivery delivery, std::function<void()> done) {
  const std::lock_guard lock(mutex_);
  waiting_.emplace_back(std::move(delivery), std::move(done));
  arrived_.notify_one();
}

UsageCursor UsageIntake::cursor_of(const std::string& node) const {
  const std::lock_guard lock(mutex_);
  const auto found = cursors_.find(node);
  return found == cursors_.end() ? UsageCursor{} : found->second;
}

std::string UsageIntake::problem() const {
  const std::lock_guard lock(mutex_);
  return problem_;
}

Result<void> UsageIntake::store(Waiting& deliveries) {
  std::vector<AuditEntry> drops;
  for (auto& [delivery, done] : deliveries) {
    const std::vector<UsageRow> dropped = drop_false_rows(delivery.batch);
    if (dropped.empty()) continue;
    const Json what{{"rows", dropped.size()}, {"first", to_record(dropped.front())}};
    drops.push_back({"the server", "drop usage", delivery.batch.node, what, nullptr});
  }

  std::size_t added = 0;
  TRY(ledger_.write([&]() -> Result<void> {
    for (const auto& [delivery, done] : deliveries) {
      added += merge_usage(ledger_, delivery.batch);
      // After a restore, a delivery may start beyond what the ledger has. The gap is asked for
      // next.
      ledger_.db.execute(
          "UPDATE nodes SET source_ledger = ?2, source_row = ?4"
          " WHERE id = ?1 AND (?3 = 0 OR (source_ledger = ?2 AND source_row >= ?3))",
          ledger_.node_id(delivery.batch.node), delivery.after.ledger, delivery.after.row,
          delivery.last_row);
    }
    return {};
  }));
  rows_stored_ += added;
  // The rows stay in the node's own ledger, so an entry that cannot be made loses nothing.
  for (const AuditEntry& entry : drops) static_cast<void>(store_.audit(entry));
  return {};
}

Result<void> UsageIntake::read_cursors(bool changed_here) {
  return ledger_.read([&]() -> Result<void> {
    const auto version = ledger_.db.integer("PRAGMA data_version");
    if (std::exchange(data_version_, version) == version && !changed_here) return {};
    std::map<std::string, UsageCursor> cursors;
    for (Rows rows = ledger_.db.query(
             "SELECT name, source_ledger, source_row FROM nodes WHERE source_row IS NOT NULL");
         rows.next();) {
      cursors[rows.text(0)] = {rows.integer(1), rows.integer(2)};
    }
    const std::lock_guard lock(mutex_);
    cursors_ = std::move(cursors);
    return {};
  });
}

void UsageIntake::run(const std::stop_token& stop) {
  // The rest lets deliveries gather.
  while (rest_for(stop, 0.05 * units::s)) {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, stop, std::chrono::seconds(1), [&] { return !waiting_.empty(); });
    Waiting deliveries = std::exchange(waiting_, {});
    lock.unlock();
    const auto outcome = (deliveries.empty() ? Result<void>{} : store(deliveries)).and_then([&] {
      return read_cursors(!deliveries.empty());
    });
    lock.lock();
    if (!outcome || !deliveries.empty()) problem_ = outcome ? "" : outcome.error().message;
    lock.unlock();
    for (const auto& [delivery, done] : deliveries) done();
  }
}

}  // namespace joulepod
