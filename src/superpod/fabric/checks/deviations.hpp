#pragma once

#include <string>
#include <vector>

#include "superpod/fabric/graph.hpp"

// How a fabric differs from what it should be. Inference from the fabric's own pattern and
// comparison with a plan both fill this in, and one piece of code words it as findings.
// In a Port here, device -1 or number 0 means that that part is not known.
namespace joulepod {

inline constexpr Port unknown_port{-1, 0};

struct MissingSwitch {
  /// Empty if it cannot be guessed.
  std::string name;
  int tier = 1;
  /// The switch ports that should lead to it.
  std::vector<Port> ports{};
  /// Those that lose an adapter with it.
  std::vector<std::string> hosts{};
  /// The adapters that belong on it, if it is the leaf of one rail.
  std::string adapter{};
  /// False if the only sign of it is a gap in the ports.
  bool certain = true;
};

struct MissingUplink {
  Port lower;
  Port upper;
};

/// A cable that has one end in the wrong place.
struct StrayCable {
  /// The end that is taken to be right: the adapter, or the lower switch.
  Port anchor;
  Port actual;
  Port expected;
};

struct AbsentAdapter {
  /// Empty if it is not known.
  std::string adapter;
  Port expected = unknown_port;
};

/// A host with adapters that the dump does not show.
struct LameHost {
  /// Empty for one with no name.
  std::string name;
  std::vector<AbsentAdapter> absent;
  int present = 0;
  /// False if it may just be other hardware.
  bool certain = true;
};

struct Deviations {
  std::vector<MissingSwitch> missing_switches;
  std::vector<MissingUplink> missing_uplinks;
  std::vector<StrayCable> strays;
  std::vector<LameHost> lame_hosts;
  /// Indices of links that should not be there.
  std::vector<int> unexpected_links;
  /// For each link, the rate in the plan. Empty with no plan.
  std::vector<LinkRate> planned_rates;
};

}  // namespace joulepod
