#pragma once

#include "operation/budget/cap_account.hpp"

namespace joulepod {

/// A job's GPUs of one model, and the one cap that they get.
struct JobShare {
  std::string job;
  BudgetJob terms;
  int rung = 0;
  /// The scope that holds it back, if one does.
  std::optional<std::size_t> held_by;

  [[nodiscard]] Power cap() const { return terms.ladder->cap(rung); }
  /// Against the job with no budget, by its curve.
  [[nodiscard]] double slowdown() const;
};

struct ScopeShare {
  /// The bound with every cap that can be set at its lowest.
  Power floor;
  /// GPUs that can be capped and have no job.
  int idle_gpus = 0;
  /// Indices into the jobs, each with its GPUs in this scope.
  std::vector<std::pair<std::size_t, int>> jobs;
};

struct Shares {
  std::vector<JobShare> jobs;
  std::vector<ScopeShare> scopes;
  /// For each node that answers, the ceiling that it should come to have, without a serial.
  std::vector<std::optional<BudgetCaps>> node_caps;
};

/// Runs the policy under limits that may overlap. An idle GPU counts at its cap, since a job may
/// start on it at any time; it has its lowest, and more only from what no job can use.
Shares share_out(std::span<const BudgetNode> nodes, std::span<const Scope> scopes);

/// The ceilings to send now, by node. Lowerings always go. A raise goes only to a node that has
/// confirmed its last ceiling, and only if the bounds leave room for it under each of its limits.
std::vector<std::pair<std::size_t, BudgetCaps>> next_budget_caps(std::span<const BudgetNode> nodes,
                                                                 std::span<const Scope> scopes,
                                                                 const Shares& shares,
                                                                 bool may_raise);

}  // namespace joulepod
