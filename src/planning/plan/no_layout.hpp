#pragma once

#include "model/workload/job.hpp"
#include "model/workload/platform.hpp"

namespace joulepod {

/// Why a modelled job has no layout that fits, and the nearest change that gives it one.
Failure explain_no_layout(const Job& job, const Cluster& cluster, const Platform& platform);

}  // namespace joulepod
