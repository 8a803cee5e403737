#pragma once

#include <string>
#include <vector>

#include "superpod/fabric/graph.hpp"

// How a fabric differs from what it should be. The comparisons with its own pattern and with a plan
// both give this, and findings are made from it.
namespace joulepod {

struct MissingSwitch {
  /// Empty if it cannot be guessed.
  std::string name;
  int tier = 1;
  /// The switch ports that should lead to it.
  std::vector<Port> ports{};
  /// The hosts that have an adapter on it.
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
struct MiscabledLink {
  /// The end that is taken to be right: the adapter, or the lower switch.
  Port anchor;
  Port actual;
  Port expected;
};

struct MissingAdapter {
  /// Empty if it is not known.
  std::string adapter;
  Port expected = unknown_port;
};

/// A host with adapters that the dump does not show.
struct DegradedHost {
  /// Empty for one with no name.
  std::string name;
  std::vector<MissingAdapter> missing;
  int present = 0;
  /// False if it may be a host of another model, with fewer adapters.
  bool certain = true;
};

struct Deviations {
  std::vector<MissingSwitch> missing_switches;
  std::vector<MissingUplink> missing_uplinks;
  std::vector<MiscabledLink> miscabled;
  std::vector<DegradedHost> degraded_hosts;
  /// Indices of links that should not be there.
  std::vector<int> unexpected_links;
  /// For each link, the rate in the plan. Empty with no plan.
  std::vector<LinkRate> planned_rates;
};

}  // namespace joulepod
