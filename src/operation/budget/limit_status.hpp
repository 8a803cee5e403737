#pragma once

#include "operation/budget/shares.hpp"
#include "operation/budget/status.hpp"

namespace joulepod {

/// The policy's input and result for one set of limits. `names` are the scopes' limits, sorted.
struct Allocation {
  std::vector<Scope> scopes;
  std::vector<std::string> names;
  Shares shares;

  void add(const std::string& name, const Scope& scope) {
    names.push_back(name);
    scopes.push_back(scope);
  }
};

/// How far a limit's nodes have followed what was sent to them.
struct Confirmations {
  /// A node has not confirmed a lower cap in time.
  bool overdue = false;
  bool shares_confirmed = false;
  /// These count at their worst case.
  std::vector<std::string> not_answering;
};

/// Fills in the limit's state and figures, and adds its alarms. It must be in `outcome.names`.
void evaluate_limit(const Allocation& outcome, const Confirmations& nodes, LimitStatus& status,
                    std::vector<Alarm>& alarms);

/// The jobs whose caps are lower than they would be without the budget.
std::vector<CappedJob> capped_jobs(const Allocation& outcome);

}  // namespace joulepod
