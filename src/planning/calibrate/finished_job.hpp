#pragma once

#include <optional>
#include <string>

#include "base/core/quantity.hpp"
#include "model/hardware/profile.hpp"
#include "planning/calibrate/sweep_file.hpp"

namespace joulepod {

/// What `calibrate --jobs` needs of a job's receipt.
struct FinishedJob {
  /// What `submit` expected of the job.
  struct Expected {
    int gpus = 0;
    std::optional<Profile> profile;
    Duration duration;
    /// The job and its layout, as a table of one training run.
    std::string table;
  };

  std::string id;
  /// Set if it did not complete: its state, for messages.
  std::optional<std::string> incomplete_state;
  /// Empty if its start or its end is not known.
  std::optional<Duration> elapsed;
  double gpus = 0;
  /// Empty if it ran under several, or under one that is not built in.
  std::optional<Profile> profile;
  /// The devices' name, if they were all of one model.
  std::optional<std::string> gpu_model;
  Duration gpu_time;
  /// Empty unless all of it was measured.
  std::optional<Energy> gpu_energy;
  std::optional<Energy> host_energy;
  /// Its energy is also in another job's.
  bool nested = false;
  bool simulated = false;
  std::optional<Expected> expected;
  /// What the governor measured of its curve, along each knob. Their `gpu` and `work` are not set.
  std::vector<PowerSweep> sweeps;
};

}  // namespace joulepod
