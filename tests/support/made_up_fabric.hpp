#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

// Fabrics for tests and benchmarks, as lists of cables that a test can damage. It shares no code
// with the product's designs.
namespace joulepod::test {

/// An adapter's name has a space, "node001 mlx5_0", and a switch's has none.
struct Socket {
  std::string device;
  int port = 1;

  auto operator<=>(const Socket&) const = default;
  [[nodiscard]] bool on_switch() const { return device.find(' ') == std::string::npos; }
};

struct Cable {
  Socket lower;
  Socket upper;
  std::string rate = "4xHDR";
};

struct FabricShape {
  int units = 2;
  int hosts_per_unit = 8;
  int rails = 8;
  /// For each leaf.
  int spines = 4;
  int cables_per_spine = 2;
  /// If it is set, each rail of so many units has its own spines, and cores join those.
  int units_per_group = 0;
};

class MadeUpFabric {
 public:
  std::vector<Cable> cables;

  MadeUpFabric() = default;
  explicit MadeUpFabric(const FabricShape& shape) {
    for (int unit = 0; unit < shape.units; ++unit) {
      for (int rail = 0; rail < shape.rails; ++rail) add_leaf(shape, unit, rail);
    }
    if (shape.units_per_group > 0) add_cores(shape);
  }

  Cable& at(const Socket& socket) {
    const auto found = std::ranges::find_if(
        cables, [&](const Cable& cable) { return cable.lower == socket || cable.upper == socket; });
    if (found == cables.end()) throw std::runtime_error("no cable at " + socket.device);
    return *found;
  }
  void pull(const Socket& socket) { cables.erase(cables.begin() + (&at(socket) - cables.data())); }
  /// Exchanges the upper ends of the cables at two sockets.
  void cross(const Socket& a, const Socket& b) { std::swap(at(a).upper, at(b).upper); }

  /// Removes every device whose name starts so.
  void power_off(const std::string& name) {
    std::erase_if(cables, [&](const Cable& cable) {
      return cable.lower.device.starts_with(name) || cable.upper.device.starts_with(name);
    });
  }

  /// Changes the start of the names that start so.
  void rename(const std::string& from, const std::string& to) {
    for (Cable& cable : cables) {
      for (std::string* name : {&cable.lower.device, &cable.upper.device}) {
        if (name->starts_with(from)) name->replace(0, from.size(), to);
      }
    }
  }

  /// As ibnetdiscover prints it. What follows "|" in a name keeps it distinct, and is not printed.
  [[nodiscard]] std::string ibnetdiscover() const {
    std::map<Socket, std::pair<Socket, std::string>> plugs;
    std::map<std::string, std::size_t> guids;
    for (const Cable& cable : cables) {
      plugs[cable.lower] = {cable.upper, cable.rate};
      plugs[cable.upper] = {cable.lower, cable.rate};
      for (const Socket& end : {cable.lower, cable.upper})
        guids.emplace(end.device, guids.size() + 1);
    }
    const auto id = [&](const Socket& end) {
      return fmt::format("\"{}-{:016x}\"", end.on_switch() ? 'S' : 'H', guids.at(end.device));
    };
    const auto description = [](const Socket& end) {
      return '"' + end.device.substr(0, end.device.find('|')) + '"';
    };
    std::string text = "#\n# Topology file: made up\n#\n";
    std::string device;
    for (const auto& [own, other] : plugs) {
      if (own.device != device) {
        text += fmt::format("\nvendid=0x2c9\ndevid={}\n{} {}\t\t# {}\n",
                            own.on_switch() ? "0xd2f0" : "0x101b",
                            own.on_switch() ? "Switch\t64" : "Ca\t1", id(own), description(own));
      }
      device = own.device;
      text += fmt::format("[{}]\t{}[{}]\t\t# {} lid {} {}\n", own.port, id(other.first),
                          other.first.port, description(other.first), guids.at(other.first.device),
                          other.second);
    }
    return text;
  }

 private:
  static std::string named(std::string_view stem, int index) {
    return fmt::format("{}{:02}", stem, index + 1);
  }

  void add_leaf(const FabricShape& shape, int unit, int rail) {
    const int index = unit * shape.rails + rail;
    const std::string leaf = named("leaf", index);
    for (int slot = 0; slot < shape.hosts_per_unit; ++slot) {
      const int host = unit * shape.hosts_per_unit + slot + 1;
      cables.push_back({{fmt::format("node{:03} mlx5_{}", host, rail)}, {leaf, slot + 1}});
    }
    const int per_group = shape.units_per_group;
    const int first_spine =
        per_group > 0 ? (unit / per_group * shape.rails + rail) * shape.spines : 0;
    const int place = per_group > 0 ? unit % per_group : index;
    for (int uplink = 0; uplink < shape.spines * shape.cables_per_spine; ++uplink) {
      cables.push_back({{leaf, shape.hosts_per_unit + uplink + 1},
                        {named("spine", first_spine + uplink / shape.cables_per_spine),
                         place * shape.cables_per_spine + uplink % shape.cables_per_spine + 1}});
    }
  }

  void add_cores(const FabricShape& shape) {
    const int width = shape.units_per_group * shape.cables_per_spine;
    for (int group = 0; group < shape.units / shape.units_per_group * shape.rails; ++group) {
      for (int spine = 0; spine < shape.spines; ++spine) {
        for (int uplink = 0; uplink < width; ++uplink) {
          cables.push_back({{named("spine", group * shape.spines + spine), width + uplink + 1},
                            {named("core", spine * width + uplink), group + 1}});
        }
      }
    }
  }
};

}  // namespace joulepod::test
