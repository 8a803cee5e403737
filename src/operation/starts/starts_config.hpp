#pragma once

#include "base/core/quantity.hpp"
#include "inputs/config_file.hpp"

namespace joulepod {

/// The config's [starts].
struct StartsConfig {
  bool enabled = false;
  Duration interval = 30 * units::s;
  /// The largest share of the cluster's GPUs that deferred jobs may book in one hour.
  double most_share = 0.5;
};

StartsConfig read_starts_config(ConfigFile& file);

}  // namespace joulepod
