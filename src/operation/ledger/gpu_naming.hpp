#pragma once

#include "operation/ledger/imported_usage.hpp"

namespace joulepod {

/// Sources name a GPU by index, by UUID or by bus id, and nothing says which of those are the same
/// GPU. So at any time only one kind of name counts: the one under which the node has most GPUs.
/// Takes one node's readings, keeps their order, and returns whether it dropped any.
bool drop_other_namings(std::vector<Reading>& readings);

}  // namespace joulepod
