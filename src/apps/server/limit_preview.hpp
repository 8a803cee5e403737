#pragma once

#include "apps/server/node_accounts.hpp"
#include "operation/budget/status.hpp"
#include "operation/ledger/factors.hpp"

// What a change of the settings would do to the power limits, before it is made.

namespace joulepod {

/// A facility limit is divided by the highest PUE that the cooling model gives for the first hour
/// in which it holds from `now` on. Past the factors' end, that is the highest in all of them.
Power it_power_allowed(const PowerLimit& limit, const Factors& factors, Instant now);

/// Both are by a GPU's UUID.
using GpuCaps = std::map<std::string, Power>;
using GpuLadders = std::map<std::string, const SpeedLadder*>;

/// The jobs that run now, or a job on every GPU.
enum class TrialLoad { present, full };

/// The budget caps of busy GPUs that limits hold down, before and after a change of profiles.
struct CapsTrial {
  GpuCaps before;
  GpuCaps after;
};

/// The cluster as the budget sees it now, under settings that need not be in force.
class SettingsTrial {
 public:
  /// All must outlive it.
  SettingsTrial(const NodeAccounts& accounts, const ClusterSettings& settings,
                const BudgetConfig& config, const Factors& factors, Instant now);

  /// The limit must be among the settings.
  [[nodiscard]] LimitPreview preview(const std::string& name) const;
  /// Under the limits in force, if these GPUs had the ladders of other profiles.
  [[nodiscard]] GpuCaps caps_with(const GpuLadders& ladders, TrialLoad load) const;
  /// Refuses settings under which caps cannot reach a limit, unless `before` was no better.
  [[nodiscard]] Result<void> check_against(const SettingsTrial& before) const;

 private:
  [[nodiscard]] Scope scope_of(const PowerLimit& limit) const;
  [[nodiscard]] Power floor_of(const Scope& scope) const;

  const NodeAccounts& accounts_;
  const ClusterSettings& settings_;
  const BudgetConfig& config_;
  const Factors& factors_;
  Instant now_;
  /// The accounts' nodes, and after them those that only these settings reserve watts for.
  std::vector<BudgetNode> nodes_;
  /// Of the nodes that count.
  std::map<std::string, std::size_t> indices_;
};

}  // namespace joulepod
