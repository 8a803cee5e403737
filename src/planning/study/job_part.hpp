#pragma once

#include <optional>
#include <variant>

#include "model/hardware/profile.hpp"
#include "model/pod/cluster.hpp"
#include "model/workload/job.hpp"
#include "planning/study/two_phase.hpp"

namespace joulepod::study {

/// What all of a study's jobs are read against.
struct Reference {
  Catalog catalog;
  TrainingConstants constants;
  std::optional<std::string> calibration;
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

/// Whether the job needs a `Reference`, which takes some milliseconds to load.
bool needs_reference(const TomlTable& file);

/// Reads the job's tables, [cluster], [accelerators], and the cluster and profile of [plan].
Result<JobPart> read_job_part(const TomlTable& file, const Reference& reference,
                              Warnings& warnings);

JobRun run_job(const JobPart& part);

}  // namespace joulepod::study
