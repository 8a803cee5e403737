#pragma once

#include "model/hardware/profile.hpp"
#include "model/pod/cluster.hpp"
#include "model/workload/job.hpp"
#include "planning/study/job_result.hpp"

namespace joulepod::study {

/// The job as `predict` models it, in the fastest layout that keeps its pins. The counts of
/// active and reserved accelerators are left at 0.
JobResult evaluate_detailed(const Job& job, const Cluster& cluster, Profile profile,
                            const TrainingConstants& constants);

}  // namespace joulepod::study
