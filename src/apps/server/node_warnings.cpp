#include "apps/server/node_warnings.hpp"

#include <algorithm>

#include "base/formats/human.hpp"

namespace joulepod {

std::vector<NodeWarning> warnings_of(const SeenNode& node) {
  std::vector<NodeWarning> warnings;
  if (!node.reporting()) return warnings;
  std::vector<std::string> hot;
  for (const ReportedGpu& gpu : node.report->gpus) {
    if (gpu.is_held_from_outside()) {
      warnings.push_back(
          {"The BMC holds a GPU below its cap",
           fmt::format("The BMC or the board holds GPU {} at {}, below its cap of {}. No profile "
                       "lifts that; check the node's power supplies and its BMC's power policy",
                       gpu.identity.index, format(gpu.enforced_limit), format(gpu.applied.limit))});
    }
    if (std::ranges::count(gpu.throttle_reasons, ThrottleReason::thermal) > 0)
      hot.push_back(std::to_string(gpu.identity.index));
  }
  if (!hot.empty()) {
    warnings.push_back(
        {"A GPU is slowed by heat",
         fmt::format("Heat slows GPU {}; check the node's cooling", join(hot, ", "))});
  }
  if (node.has_low_baseline()) {
    const std::string message = std::string("Low baseline: ") + low_baseline_message;
    warnings.push_back({message, message});
  }
  return warnings;
}

}  // namespace joulepod
