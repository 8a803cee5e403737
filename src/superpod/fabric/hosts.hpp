#pragma once

#include <string>
#include <vector>

#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// One cable of a host.
struct HostLink {
  /// See `adapter_label`.
  std::string label;
  Port adapter;
  Port at_switch;
  int link = 0;
};

struct FabricHost {
  std::string name;
  /// In the natural order of their labels.
  std::vector<HostLink> links;
};

/// Takes the host from adapters whose whole description another has too, as after cloning a disk.
void forget_repeated_hosts(FabricGraph& graph);

/// The named hosts, in natural order.
std::vector<FabricHost> hosts_of(const FabricGraph& graph);

/// The name for a label in the style of the host's other adapters.
std::string adapter_name_on(const FabricGraph& graph, const FabricHost& host,
                            const std::string& label);

inline bool is_unnamed_adapter(const Device& device) {
  return device.kind == DeviceKind::adapter && device.host.empty();
}

}  // namespace joulepod
