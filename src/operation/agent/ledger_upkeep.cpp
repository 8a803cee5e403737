#include "operation/agent/ledger_upkeep.hpp"

#include "base/os/clock.hpp"
#include "operation/node/usage_files.hpp"

namespace joulepod {

Result<UsagePage> LedgerUpkeep::usage_after(const UsageCursor& after, int most) {
  auto page = open_ledger_file(ledger_path(config_), LedgerStore::Access::read)
                  .and_then([&](const Ledger& ledger) {
                    return ledger->usage_after(after, most, LedgerStore::Nodes::own);
                  });
  is_damaged_ = !page && page.error().kind == Error::Kind::damaged;
  // A server that keeps no digest may lack rows that it seems to have.
  const bool has_all = page && page->batches.empty() && page->after == after && after.digest;
  const bool had_all = server_has_all_usage_.exchange(has_all);
  if (!had_all && has_all && is_time_to_prune()) wakeup_.raise();
  return page;
}

bool LedgerUpkeep::is_time_to_prune() const { return uptime() >= next_pruning_.load(); }

Result<void> LedgerUpkeep::prune_if_due(bool is_connected) {
  if (pruner_.ready()) TRY(pruner_.take());
  if (pruner_.started() || !is_time_to_prune() || !server_has_all_usage_ || !is_connected)
    return {};
  next_pruning_ = uptime() + units::day;
  pruner_.start([this] {
    return open_ledger_file(ledger_path(config_), LedgerStore::Access::write)
        .and_then([&](const Ledger& ledger) {
          return ledger->prune(wall_clock() - retention_, stopping_.get_token());
        });
  });
  return {};
}

std::optional<std::string> LedgerUpkeep::replace_if_damaged() {
  if (!is_damaged_.exchange(false)) return std::nullopt;
  const auto moved = set_ledger_aside(config_);
  return moved ? *moved : moved.error().message;
}

}  // namespace joulepod
