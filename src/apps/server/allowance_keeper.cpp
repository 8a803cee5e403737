#include "apps/server/allowance_keeper.hpp"

#include <utility>

#include "apps/config/accounting.hpp"
#include "base/os/clock.hpp"

namespace joulepod {

AllowanceKeeper::AllowanceKeeper(const Config& config, std::string ledger_file)
    : config_(config), ledger_file_(std::move(ledger_file)) {}

Result<AllowanceReport> AllowanceKeeper::report(QuerySettings settings, Warnings& warnings) const {
  const Instant now = floor_to(wall_clock(), units::s);
  const Ledger ledger = TRY(open_ledger_file(ledger_file_, LedgerStore::Access::read));
  settings.calendar = TRY(site_calendar(config_, {}, *ledger));
  return make_allowance_report(*ledger, config_.allowances, settings,
                               factor_source(config_, {}, now, warnings), now);
}

void AllowanceKeeper::refresh() {
  if (config_.allowances.empty()) return;
  Warnings about_the_site;
  const Result<AllowanceReport> fresh = report({}, about_the_site);
  const std::scoped_lock lock(mutex_);
  latest_ = fresh ? fresh->uses : all_unknown();
}

std::vector<AllowanceUse> AllowanceKeeper::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::vector<AllowanceUse> AllowanceKeeper::all_unknown() const {
  std::vector<AllowanceUse> uses;
  uses.reserve(config_.allowances.size());
  for (const Allowance& allowance : config_.allowances) uses.push_back({allowance});
  return uses;
}

}  // namespace joulepod
