#pragma once

#include "base/core/quantity.hpp"
#include "inputs/config_file.hpp"

namespace joulepod {

/// The config's [budget].
struct BudgetConfig {
  std::vector<std::string> protected_partitions;
  /// For a job that names no bound of its own, and the tightest that it may name.
  std::optional<double> max_slowdown;
  double least_slowdown = 0.03;
  /// Of one node without its GPUs.
  std::optional<Power> host_power;
  /// Switches, storage and whatever else a limit on the whole cluster covers.
  Power other_power;
  Duration confirm_within = 3 * units::s;
  /// How long a node keeps its ceiling with no server.
  Duration lease = units::min;
  /// Slurm's name for the license that admits jobs.
  std::optional<std::string> license;
};

BudgetConfig read_budget_config(ConfigFile& file);

}  // namespace joulepod
