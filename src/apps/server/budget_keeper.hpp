#pragma once

#include "apps/server/compliance_log.hpp"
#include "apps/server/limit_preview.hpp"
#include "operation/budget/even_shares.hpp"
#include "operation/budget/limit_status.hpp"
#include "operation/budget/mean_limit.hpp"
#include "operation/budget/ramps.hpp"
#include "operation/budget/suspension.hpp"
#include "operation/sleep/wake_room.hpp"

namespace joulepod {

using PowerLimits = std::map<std::string, PowerLimit>;

/// Enforces the power limits: runs the policy on the nodes' reports, and sends them their budget
/// caps. Only the three calls that say so may be made concurrently with another.
class BudgetKeeper {
 public:
  /// All four must outlive it. It goes by the fleet's clock.
  BudgetKeeper(const Catalog& catalog, const BudgetConfig& config, Fleet& fleet, Store& store)
      : config_(config), fleet_(fleet), store_(store), accounts_(catalog, config, fleet, store) {}

  /// Loads the stored accounts. `limits` are those that the previous server enforced.
  Result<void> load(const PowerLimits& limits);
  /// Call it several times a second, and after each change of the limits.
  void decide(const PowerLimits& limits, const Factors& factors);
  /// Any thread may call these three. The first two are as of the last decision.
  [[nodiscard]] BudgetStatus status() const;
  /// The forced ones. Empty while a new server waits for its nodes.
  [[nodiscard]] std::optional<std::vector<UnreachableLimit>> unreachable_limits() const;
  void set_suspended(std::vector<SuspendedJob> jobs);
  /// Null until the limit has begun. It is valid until the next decision.
  [[nodiscard]] const ComplianceRecord* compliance_of(const std::string& name) const {
    return compliance_.record_of(name);
  }

  /// These three go by the nodes' latest reports.
  LimitPreview preview(const ClusterSettings& settings, const std::string& name,
                       const Factors& factors);
  CapsTrial preview_caps(const ClusterSettings& settings, const GpuLadders& ladders, TrialLoad load,
                         const Factors& factors);
  Result<void> check_change(const ClusterSettings& present, const ClusterSettings& next,
                            const Factors& factors);
  /// And so do these two.
  WakeRoom wake_room(const Factors& factors);
  std::vector<std::string> nodes_not_cleared_to_wake(const Factors& factors);
  [[nodiscard]] Power largest_node() const { return accounts_.largest_node(); }

 private:
  /// Text that is made once for each limit.
  struct LimitLabels {
    /// For receipts.
    std::string reason;
    /// A limit that is changed starts a new history.
    std::string history_key;
    std::string version;
  };

  /// The limits at one moment, in the forms that a decision needs.
  struct Round {
    BudgetStatus status;
    /// One for each of the status's limits.
    std::vector<Scope> scopes;
    NodeDraws draws;
    /// In these two, a limit on the mean has its allowance once `apply_means` has run.
    Allocation enforced;
    Allocation with_shadows;
    std::vector<SharedLimit> shared;
    /// By the limit's name, of those that are shared.
    std::map<std::string, std::size_t> shared_index;
    /// How many of the enforced scopes are limits, and not ramps.
    std::size_t limits_in_force = 0;

    [[nodiscard]] std::span<const Scope> limit_scopes() const {
      return std::span(enforced.scopes).first(limits_in_force);
    }
  };

  /// Takes in the reports between two decisions, and returns the time.
  Instant refresh_accounts();
  void adopt(const PowerLimits& limits);
  [[nodiscard]] Round prepare_round(const Factors& factors, Instant now) const;
  [[nodiscard]] bool waits_for_nodes(const Round& round, Duration uptime) const;
  void record_draws(Round& round, const Moment& now);
  void apply_means(Round& round);
  void add_ramps(Round& round, const Moment& now);
  void remember_enforced(const Round& round);
  [[nodiscard]] std::vector<UnreachableLimit> find_unreachable(const Round& round) const;
  void record_compliance(Round& round, const Moment& now);
  void send_budget_caps(Round& round, const EvenShares& even, Instant now);
  void renew_leases(const Round& round, Duration uptime);
  void add_shadow_jobs(Round& round) const;
  void evaluate_limits(Round& round, const EvenShares& even, bool waiting, Instant now) const;
  void keep_history(BudgetStatus& status, const Moment& now);
  [[nodiscard]] std::vector<SuspendedJob> suspended() const;
  void audit_new_alarms(const std::vector<Alarm>& alarms);

  const BudgetConfig& config_;
  Fleet& fleet_;
  Store& store_;
  NodeAccounts accounts_;
  /// Those of the last decision.
  PowerLimits limits_;
  std::map<std::string, LimitLabels> labels_;
  /// As uptimes.
  std::optional<Duration> decided_at_;
  Duration sampled_at_;
  Duration waits_until_;
  /// These three are by `history_key`.
  std::map<std::string, LimitHistory> history_;
  std::map<std::string, MeanLimit> means_;
  std::map<std::string, EnforcedLimit> enforced_;
  std::vector<Ramp> ramps_;
  ComplianceLog compliance_{store_};
  std::set<std::pair<AlarmKind, std::string>> audited_;

  mutable std::mutex mutex_;
  BudgetStatus status_;
  std::optional<std::vector<UnreachableLimit>> unreachable_;
  std::vector<SuspendedJob> suspended_;
};

}  // namespace joulepod
