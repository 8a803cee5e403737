#pragma once

#include "model/hardware/profile.hpp"
#include "model/pod/cluster.hpp"
#include "model/workload/job.hpp"
#include "planning/study/job_run.hpp"

namespace joulepod::study {

/// The job as `predict` models it, in the fastest layout that keeps its pins. Nothing is billed
/// yet.
JobRun run_detailed(const Job& job, const Cluster& cluster, Profile profile,
                    const TrainingConstants& constants);

}  // namespace joulepod::study
