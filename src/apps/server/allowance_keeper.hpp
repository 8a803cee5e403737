#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "apps/config/config.hpp"
#include "operation/allowance/allowance_use.hpp"

namespace joulepod {

/// Keeps this month's use of the allowances at hand, so that a scrape starts no work on the ledger.
class AllowanceKeeper {
 public:
  /// `config` must outlive it.
  AllowanceKeeper(const Config& config, std::string ledger_file);

  /// Works it out from the ledger.
  Result<AllowanceReport> report(QuerySettings settings, Warnings& warnings) const;
  /// After a failure every use is unknown, and not what it last was.
  void refresh();
  [[nodiscard]] std::vector<AllowanceUse> latest() const;

 private:
  [[nodiscard]] std::vector<AllowanceUse> all_unknown() const;

  const Config& config_;
  const std::string ledger_file_;
  mutable std::mutex mutex_;
  std::vector<AllowanceUse> latest_ = all_unknown();
};

}  // namespace joulepod
