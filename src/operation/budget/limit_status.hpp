#pragma once

#include "operation/budget/shares.hpp"
#include "operation/budget/status.hpp"

namespace joulepod {

/// One run of the policy. `names` are those of the scopes' limits, in order.
struct SharedOut {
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
  /// One has not confirmed a lowering in time.
  bool overdue = false;
  bool shares_confirmed = false;
  /// These count at their worst case.
  std::vector<std::string> not_answering;
};

/// Fills in what the policy made of the limit, which must be among the names, and adds its alarms.
void judge_limit(const SharedOut& outcome, const Confirmations& nodes, LimitStatus& status,
                 std::vector<Alarm>& alarms);

/// Those that are held below what they would have.
std::vector<CappedJob> capped_jobs(const SharedOut& outcome);

}  // namespace joulepod
