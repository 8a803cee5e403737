#pragma once

#include "budget/shares.hpp"
#include "budget/status.hpp"

namespace joulepod {

/// One run of the policy. `names` are those of the scopes' limits, in order.
struct SharedOut {
  std::vector<Scope> scopes;
  std::vector<std::string> names;
  Shares shares;
};

/// Fills in what the policy made of the limit, which must be among the names, and adds its alarms.
/// `overdue` says whether any of its nodes has not confirmed a lowering in time.
void judge_limit(const SharedOut& outcome, bool overdue, LimitStatus& status,
                 std::vector<Alarm>& alarms);

/// Those that are held below what they would have.
std::vector<CappedJob> capped_jobs(const SharedOut& outcome);

}  // namespace joulepod
