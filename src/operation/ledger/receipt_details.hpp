#pragma once

#include "operation/ledger/attempt.hpp"
#include "operation/ledger/receipt.hpp"

// The parts of a receipt that are no sums.

namespace joulepod {

/// The job's power and activity over that time, in as many steps as its rows can tell apart.
std::vector<PowerStep> power_steps(Period span, const std::vector<UsageGroup>& usage,
                                   const std::vector<Label>& labels);

GpuFindings gpu_findings(const Attempt& attempt);

}  // namespace joulepod
