#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/quantity.hpp"

// An InfiniBand fabric as devices and cables: what a dump shows, or what a design asks for.
namespace joulepod {

/// In rising order of speed.
enum class LaneSpeed { unknown, sdr, ddr, qdr, fdr10, fdr, edr, hdr, ndr, xdr };

struct LinkRate {
  /// 0 where the source does not say.
  int lanes = 0;
  LaneSpeed speed = LaneSpeed::unknown;

  bool operator==(const LinkRate&) const = default;
  [[nodiscard]] bool known() const { return lanes > 0 && speed != LaneSpeed::unknown; }
  /// The nominal rate each way, as in "4xHDR is 200 Gb/s". Zero if it is not known.
  [[nodiscard]] Bandwidth bandwidth() const;
  /// By bandwidth, then by width.
  bool operator<(const LinkRate& other) const;
};

/// Reads "HDR" in any case.
LaneSpeed lane_speed_named(std::string_view name);
/// From a lane's rate in Gb/s, signalled ("53.125") or nominal ("50"), or from its name.
LaneSpeed lane_speed_at(std::string_view rate);
/// "4xHDR", or "unknown".
std::string to_text(LinkRate rate);
/// Reads "4xHDR" in any case. A part that it cannot read stays unknown.
LinkRate link_rate_named(std::string_view text);
/// The slowest four-lane rate that carries `bandwidth`: 4xNDR for 400 Gb/s.
LinkRate four_lanes_for(Bandwidth bandwidth);

/// An aggregation node is the adapter that SHARP adds inside a switch.
enum class DeviceKind { fabric_switch, adapter, aggregation_node };

struct Device {
  DeviceKind kind = DeviceKind::fabric_switch;
  /// "leaf01" or "node001 mlx5_0". Names in a dump may repeat.
  std::string name{};
  /// An adapter's host, "node001", and its name there, "mlx5_0". Empty where it has none.
  std::string host{};
  std::string adapter{};
  /// 0 in a design.
  std::uint64_t guid = 0;
  /// 0 where the source does not say.
  int ports = 0;
  /// 1 for a leaf, 2 for a spine, 3 for a core switch; 0 for an adapter.
  int tier = 0;
  /// From 0, for the adapters and leaves of a rail-optimised fabric; else -1.
  int rail = -1;
  /// From 0, for leaves that serve the same hosts, and those hosts' adapters; else -1.
  int unit = -1;
  /// The chip's device id, such as 0x1021 for a ConnectX-7; -1 where the source does not say.
  int model = -1;

  [[nodiscard]] bool is_switch() const { return kind == DeviceKind::fabric_switch; }
};

/// A device by its index in the graph, and a port number from 1.
struct Port {
  int device = 0;
  int number = 0;

  auto operator<=>(const Port&) const = default;
};

/// In a Port, device -1 or number 0 means that that part is not known.
inline constexpr Port unknown_port{-1, 0};

struct Link {
  Port a;
  Port b;
  LinkRate rate;
};

/// A port that has a cable: its number, the remote port, and the index of the link.
struct Plug {
  int port = 0;
  Port peer;
  int link = 0;
};

class FabricGraph {
 public:
  int add(Device device);
  /// Joins two ports. Returns false, and changes nothing, if either has a cable already.
  bool connect(Port a, Port b, LinkRate rate);

  [[nodiscard]] int size() const { return static_cast<int>(devices_.size()); }
  [[nodiscard]] const std::vector<Device>& devices() const { return devices_; }
  [[nodiscard]] const Device& device(int index) const { return devices_[index]; }
  [[nodiscard]] Device& device(int index) { return devices_[index]; }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] const Link& link(int index) const { return links_[index]; }
  [[nodiscard]] Link& link(int index) { return links_[index]; }
  /// In the order of the port numbers.
  [[nodiscard]] std::span<const Plug> plugs(int device) const { return plugs_[device]; }
  [[nodiscard]] std::optional<Plug> plug(Port port) const;

 private:
  std::vector<Device> devices_;
  std::vector<Link> links_;
  std::vector<std::vector<Plug>> plugs_;
};

/// A container's size as an int, like the graph's indices.
template <class Container>
int count_of(const Container& items) {
  return static_cast<int>(items.size());
}

}  // namespace joulepod
