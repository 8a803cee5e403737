#pragma once

#include <string>
#include <vector>

#include "inputs/config_file.hpp"
#include "operation/activity/spells.hpp"

namespace joulepod {

/// The jobs that one of the actions is for, and when it is taken.
struct ActionRule {
  /// "*" stands for all. With none, the action is off.
  std::vector<std::string> partitions;
  /// Names, ids and @groups.
  std::vector<std::string> exempt_users;
  std::vector<std::string> exempt_accounts;
  Duration after;
  bool dry_run = false;
};

/// The config's [waste].
struct WasteConfig {
  bool enabled = true;
  SpellThresholds thresholds;
  Duration interval = 5 * units::s;

  ActionRule notify{.after = 30 * units::min};
  ActionRule lower_clock{.after = 10 * units::min};
  /// Beside jobs with a profile for inference, those of these partitions count as serving.
  std::vector<std::string> serving_partitions;
  ActionRule cancel{.after = 2 * units::h};
  /// There is at least one. They rise, and all come before `cancel.after`.
  std::vector<Duration> warn_after{60 * units::min, 105 * units::min};

  /// The time between samples of a job's GPUs. It is shorter for a young job and for short
  /// thresholds, so that neither falls between two samples.
  [[nodiscard]] Duration sample_interval(Duration job_age) const;
};

/// GPM needs more than 0.1 s between two samples.
inline constexpr Duration shortest_sample_interval = 0.2 * units::s;

WasteConfig read_waste_config(ConfigFile& file);

}  // namespace joulepod
