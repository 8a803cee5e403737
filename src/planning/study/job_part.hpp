#pragma once

#include <optional>
#include <variant>

#include "inputs/hardware/calibration.hpp"
#include "model/hardware/profile.hpp"
#include "model/pod/cluster.hpp"
#include "model/workload/job.hpp"
#include "planning/study/two_phase.hpp"

namespace joulepod::study {

/// What all of a study's jobs are read against.
struct JobInputs {
  Catalog catalog;
  TrainingConstants constants;
  Calibration calibration;
};

/// Where a count is empty, it is that of the job's own accelerators.
struct Accelerators {
  std::optional<int> reserved;
  std::optional<int> active;
};

struct JobPart {
  std::variant<TwoPhaseJob, Job> job;
  /// A two-phase job needs one only for a profile.
  std::optional<Cluster> cluster;
  Profile profile = Profile::standard;
  Accelerators accelerators;
  TrainingConstants constants;
};

/// Whether the job needs `JobInputs`, which take some milliseconds to load.
bool needs_job_inputs(const TomlTable& file);

/// Reads the job's tables, [cluster], [accelerators], and the cluster and profile of [plan].
Result<JobPart> read_job_part(const TomlTable& file, const JobInputs& inputs, Warnings& warnings);

JobResult evaluate_job(const JobPart& part);

}  // namespace joulepod::study
