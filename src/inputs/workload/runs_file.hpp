#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/formats/table.hpp"
#include "model/workload/step_time.hpp"
#include "model/workload/training_run.hpp"

namespace joulepod {

/// A table of training or serving runs, with its header set.
Result<Table> runs_table(const TextFile& file);
Result<Table> read_runs_table(const std::string& path);

Result<std::vector<TrainingRun>> read_runs(const std::string& path, const Catalog& catalog,
                                           const TrainingConstants& constants, Warnings& warnings);

/// From a table whose header is set.
Result<std::vector<TrainingRun>> read_runs(const Table& table, const Catalog& catalog,
                                           const TrainingConstants& constants, Warnings& warnings);

}  // namespace joulepod
