#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "superpod/fabric/graph.hpp"

// What node descriptions say, and the patterns in them.
namespace joulepod {

/// Names a device from its node description, and tells an aggregation node from an adapter.
/// "MF0;leaf01:MQM9700/U1" is "leaf01". A factory or installer default gives no host.
Device described_device(DeviceKind kind, std::string_view description, std::uint64_t guid);

/// Whether a description is one that switches give themselves.
bool describes_switch(std::string_view description);

/// One spelling for an adapter's port: the driver's "HCA-5" is "mlx5_4".
std::string adapter_label(std::string_view adapter, int port);

/// The name with "#" for each number, which hosts of one kind share: "luna-#".
std::string name_shape(std::string_view name);

/// Orders "mlx5_2" before "mlx5_10".
struct NaturalOrder {
  bool operator()(std::string_view a, std::string_view b) const;
};

/// The name at `position` in a numbered series, from its two nearest: "leaf03" between "leaf02"
/// and "leaf04". Empty unless those differ in one number, by a step that fits.
std::optional<std::string> name_in_series(const std::map<int, std::string>& names, int position);

}  // namespace joulepod
