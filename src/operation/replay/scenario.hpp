#pragma once

#include <optional>
#include <string>

#include "base/core/quantity.hpp"

namespace joulepod {

/// One way to run a cluster.
struct Scenario {
  /// For JSON: "max_q".
  std::string name;
  /// MAX-Q for each job that is not protected, and whose slowdown limit allows it.
  bool max_q = false;
  /// On the whole cluster's IT power.
  std::optional<Power> budget;
  /// Meets the budget without the policy: every GPU, busy or idle, keeps an equal share of it.
  bool uniform_cap = false;
  bool clean_starts = false;
  /// A job with no deadline is due this long after it would have ended with no wait and no cap.
  Duration slack = units::day;
};

}  // namespace joulepod
