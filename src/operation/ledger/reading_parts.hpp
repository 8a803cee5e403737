#pragma once

#include <map>

#include "operation/ledger/apportion.hpp"

// What a pool of several GPUs' readings is made of.

namespace joulepod {

using MethodParts = std::map<Method, GpuAmount>;
using ActivityParts = std::map<Activity, GpuAmount>;

/// The row once for each method, or each activity, in the proportions of `parts`.
std::vector<DerivedRow> split_row(const DerivedRow& whole, const MethodParts& parts);
std::vector<DerivedRow> split_row(const DerivedRow& whole, const ActivityParts& parts);

/// Takes out that much GPU time, for GPUs that no job had. Those are taken to be the empty ones.
ActivityParts take_unheld(ActivityParts& parts, std::int64_t gpu_ms);

/// For GPUs that several jobs had. Nothing says which was whose, so their activity is unknown
/// unless they nearly all did the same.
ActivityParts common_activity(const ActivityParts& parts);

}  // namespace joulepod
