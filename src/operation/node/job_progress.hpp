#pragma once

#include <optional>

#include "operation/node/node_config.hpp"
#include "operation/node/node_job.hpp"
#include "operation/node/progress_file.hpp"

namespace joulepod {

/// From the file in the job's folder. Empty if it has no line, or was being written meanwhile.
std::optional<ProgressMark> read_progress(const NodeConfig& config, const NodeJob& job);

}  // namespace joulepod
