#pragma once

#include "apps/server/fleet.hpp"

namespace joulepod {

/// For those of `names` that have neither reported nor watts reserved: which they are, and the
/// known names that they are nearest to. Empty if there are none.
std::optional<std::string> describe_unknown_nodes(const std::vector<std::string>& names,
                                                  const std::vector<SeenNode>& fleet);

}  // namespace joulepod
