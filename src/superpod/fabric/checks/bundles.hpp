#pragma once

#include <map>
#include <vector>

#include "superpod/fabric/checks/survey.hpp"

namespace joulepod {

/// Switches of one tier that hang from the same upper switches. In a fat tree each has the same
/// number of cables to each of those, which is the pattern that they are judged by.
struct Bundle {
  int tier = 1;
  std::vector<int> members;
  /// For each upper switch, the cables that a member has to it.
  std::map<int, int> cables;
  /// For each port of a member, the upper switch that it leads to on most of them.
  std::map<int, int> upper_at_port;
  /// What a member has in all.
  int uplinks = 0;
  /// False where members spread their uplinks in different ways, so that only the sum is a pattern.
  bool even = true;
};

std::vector<Bundle> find_bundles(const Survey& survey);

}  // namespace joulepod
