#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "superpod/fabric/graph.hpp"

// Parsing of InfiniBand node descriptions, and of the numbering in names.
namespace joulepod {

/// The device with this node description. "MF0;leaf01:MQM9700/U1" is named "leaf01". An adapter
/// with a factory or installer default gets no host.
Device described_device(DeviceKind kind, std::string_view description, std::uint64_t guid);

/// Whether a name can be written in Slurm's files as it is.
bool is_host_name(std::string_view name);

/// One spelling for an adapter's port: the driver's "HCA-5" is "mlx5_4".
std::string adapter_label(std::string_view adapter, int port);

/// The name with "#" for each number, which hosts of one kind share: "luna-#".
std::string name_pattern(std::string_view name);

/// Orders "mlx5_2" before "mlx5_10".
struct NaturalOrder {
  bool operator()(std::string_view a, std::string_view b) const;
};

/// Interpolates the name at `position` from the two nearest: "leaf03" between "leaf02" and
/// "leaf04". Empty unless those differ in exactly one number, by a whole step for each position.
std::optional<std::string> name_in_series(const std::map<int, std::string>& names, int position);

}  // namespace joulepod
