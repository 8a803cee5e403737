#include "apps/server/usage_intake.hpp"

namespace joulepod {
namespace {

/// Returns the rows that it takes out.
std::vector<UsageRow> drop_invalid_rows(UsageBatch& batch) {
  if (check_usage(batch)) return {};
  std::map<std::string, std::vector<JobStay>> stays;
  for (const JobStay& stay : batch.stays) stays[stay.key()] = {stay};
  std::vector<UsageRow> dropped;
  for (UsageRow& row : std::exchange(batch.rows, {})) {
    if (check_usage({.node = batch.node, .stays = stays[row.stay], .rows = {row}})) {
      batch.rows.push_back(std::move(row));
    } else {
      dropped.push_back(std::move(row));
    }
  }
  return dropped;
}

}  // namespace

UsageIntake::UsageIntake(Ledger ledger, Store& store) : ledger_(std::move(ledger)), store_(store) {
  if (const auto read = read_cursors(); !read) problem_ = read.error().message;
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
  return found == cursors_.end() ? UsageCursor{.digest = 0} : found->second;
}

std::string UsageIntake::problem() const {
  const std::lock_guard lock(mutex_);
  return problem_;
}

Result<void> UsageIntake::store(Waiting& deliveries) {
  std::vector<AuditEntry> drops;
  for (auto& [delivery, done] : deliveries) {
    const std::vector<UsageRow> dropped = drop_invalid_rows(delivery.batch);
    if (dropped.empty()) continue;
    const Json what{{"rows", dropped.size()}, {"first", to_record(dropped.front())}};
    drops.push_back({"the server", AuditAction::drop_usage, delivery.batch.node, what, nullptr});
  }

  std::vector<UsageDelivery> valid;
  valid.reserve(deliveries.size());
  for (auto& [delivery, done] : deliveries) valid.push_back(std::move(delivery));
  rows_stored_ += TRY(ledger_->add_deliveries(valid));
  // The rows stay in the node's own ledger, so an entry that cannot be made loses nothing.
  for (const AuditEntry& entry : drops) static_cast<void>(store_.audit(entry));
  return {};
}

Result<void> UsageIntake::read_cursors() {
  auto cursors = TRY(ledger_->changed_cursors());
  const std::lock_guard lock(mutex_);
  if (cursors) cursors_ = std::move(*cursors);
  return {};
}

void UsageIntake::run(const std::stop_token& stop) {
  // The pause lets several deliveries share a transaction.
  while (rest_for(stop, 0.05 * units::s)) {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, stop, std::chrono::seconds(1), [&] { return !waiting_.empty(); });
    Waiting deliveries = std::exchange(waiting_, {});
    lock.unlock();
    Result<void> outcome;
    if (!deliveries.empty()) outcome = store(deliveries);
    if (outcome) outcome = read_cursors();
    lock.lock();
    if (!outcome || !deliveries.empty()) problem_ = outcome ? "" : outcome.error().message;
    lock.unlock();
    for (const auto& [delivery, done] : deliveries) done();
  }
}

}  // namespace joulepod
