#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table.hpp"
#include "workload/step_time.hpp"

namespace joulepod {

/// One row of a table of training runs.
struct TrainingRun {
  std::string id;
  /// "runs.csv:14"
  std::string place;
  std::string source;
  std::string framework;
  Cluster cluster;
  Training training;
  Layout layout;
  /// The row leaves these open, so the values in `layout` are only a start.
  bool micro_batch_unstated = false;
  bool vp_unstated = false;
  bool sharding_unstated = false;
  std::optional<Duration> measured_step;
  std::optional<Bytes> measured_memory;
};

/// A table of training or inference runs, with its header set.
Result<Table> runs_table(const TextFile& file);
Result<Table> read_runs_table(const std::string& path);

Result<std::vector<TrainingRun>> read_runs(const std::string& path, const Catalog& catalog,
                                           const TrainingConstants& constants, Warnings& warnings);

/// From a table whose header is set.
Result<std::vector<TrainingRun>> read_runs(const Table& table, const Catalog& catalog,
                                           const TrainingConstants& constants, Warnings& warnings);

}  // namespace joulepod
