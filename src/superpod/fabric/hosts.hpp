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

  [[nodiscard]] std::vector<std::string_view> labels() const;
};

/// Clears the host name of adapters whose node description is not unique, as after cloning a disk.
void clear_repeated_host_names(FabricGraph& graph);

/// The named hosts, in natural order.
std::vector<FabricHost> hosts_of(const FabricGraph& graph);

/// A label spelled as this host spells its adapters: "HCA-5" or "mlx5_4".
std::string adapter_name_on(const FabricGraph& graph, const FabricHost& host,
                            std::string_view label);

inline bool is_unnamed_adapter(const Device& device) {
  return device.kind == DeviceKind::adapter && device.host.empty();
}

}  // namespace joulepod
