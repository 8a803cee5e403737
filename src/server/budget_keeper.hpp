#pragma once

#include "budget/limit_status.hpp"
#include "ledger/factors.hpp"
#include "server/node_accounts.hpp"

namespace joulepod {

using PowerLimits = std::map<std::string, PowerLimit>;

/// A facility limit is divided by the highest PUE that the cooling model gives for the first hour
/// in which it holds from `now` on. Past the factors' end, that is the highest in all of them.
Power it_power_allowed(const PowerLimit& limit, const Factors& factors, Instant now);

/// Holds the limits: runs the policy on what the nodes report, and sends them their ceilings.
class BudgetKeeper {
 public:
  /// All four must outlive it.
  BudgetKeeper(const Catalog& catalog, const BudgetConfig& config, Fleet& fleet, Store& store)
      : config_(config), store_(store), accounts_(catalog, config, fleet, store) {}

  Result<void> load() { return accounts_.load(); }
  /// Call it from one thread at a time, several times a second and after each change of the limits.
  void decide(const PowerLimits& limits, const Factors& factors);
  /// As of the last decision. Any thread may ask.
  [[nodiscard]] BudgetStatus status() const;

 private:
  /// What is worked out once for a limit.
  struct Wording {
    /// For receipts.
    std::string reason;
    /// A limit that is changed starts a new history.
    std::string history_key;
  };

  void adopt(const PowerLimits& limits);
  [[nodiscard]] Scope scope_of(const LimitStatus& status) const;
  void add_shadow_jobs(SharedOut& with_shadows, BudgetStatus& status) const;
  void measure(const Scope& scope, LimitStatus& status) const;
  void enforce(SharedOut& enforced, BudgetStatus& status);
  void keep_history(BudgetStatus& status);
  void audit_new_alarms(const std::vector<Alarm>& alarms);

  const BudgetConfig& config_;
  Store& store_;
  NodeAccounts accounts_;
  /// Those of the last decision.
  PowerLimits limits_;
  std::map<std::string, Wording> wordings_;
  /// As uptimes.
  Duration decided_at_;
  Duration sampled_at_;
  /// By `history_key`.
  std::map<std::string, LimitHistory> history_;
  std::set<std::pair<AlarmKind, std::string>> audited_;

  mutable std::mutex mutex_;
  BudgetStatus status_;
};

}  // namespace joulepod
