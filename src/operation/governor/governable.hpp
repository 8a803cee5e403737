#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operation/governor/governor_config.hpp"
#include "operation/node/node_report.hpp"

namespace joulepod {

/// A job whose profile the governor covers, as one pass over the node saw it.
struct GovernableJob {
  NodeJob job;
  ProfileName profile;
  std::vector<GpuStatus> gpus;
  double max_slowdown = 0;
  /// The scheduled job that it is, or is inside, if that has other nodes too.
  std::optional<NodeJob> wide_job;
  /// Why it cannot be steered now, in words that follow "while". Empty if it can.
  std::string obstacle;
};

/// Whether the pass looked at all of the job's GPUs.
bool has_examined(const NodeReport& report, const NodeJob& job);

/// Empty for a job that the governor has no business with. The pass must have examined it.
std::optional<GovernableJob> as_governable(const NodeReport& report, const NodeJob& job,
                                           const GovernorConfig& config);

}  // namespace joulepod
