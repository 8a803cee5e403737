#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "apps/server/fleet.hpp"

// Which request wins on a GPU, and so what keeps a profile that was set from taking effect.

namespace joulepod {

/// The request that wins on one of a node's GPUs once the node has the policy of `place`. It
/// follows the order of `arbitrate`, with what a report shows of the node's own requests.
ProfileRequest expected_winner(const ReportedGpu& gpu, const AgentReport& report,
                               const NodePlace& place);

/// Collects, over some nodes, the requests that win over the profile that was set for each.
class Overrides {
 public:
  /// Returns the cause in words if none of the node's GPUs takes `wanted`.
  std::optional<std::string> add(const SeenNode& node, const NodePlace& place,
                                 const ProfileName& wanted);
  /// One entry for each cause.
  [[nodiscard]] Json json() const;

 private:
  struct Extent {
    std::set<std::string> nodes;
    int gpus = 0;
    bool by_jobs = false;
  };

  /// By the cause, in words.
  std::map<std::string, Extent> causes_;
};

}  // namespace joulepod
