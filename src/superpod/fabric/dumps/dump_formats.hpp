#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "superpod/fabric/dumps/odd_lines.hpp"
#include "superpod/fabric/graph.hpp"

// What the readers of the dump formats share. Each lists what its lines say, and dump.cpp works out
// which of them mean the same device.
namespace joulepod {

/// A device as one line names it. Formats give different parts.
struct Mention {
  DeviceKind kind = DeviceKind::adapter;
  std::uint64_t guid = 0;
  int lid = 0;
  std::string_view description{};
  int ports = 0;
  int model = -1;
};

struct SeenLink {
  /// Its index among the records.
  std::size_t record = 0;
  int port = 0;
  Mention peer{};
  int peer_port = 0;
  LinkRate rate{};
  bool active = true;
  int line = 0;
};

/// It points into the file's text.
struct Sightings {
  /// The devices that the file describes itself. One may be listed more than once.
  std::vector<Mention> records;
  std::vector<SeenLink> links;
};

Sightings sight_ibnetdiscover(std::string_view text, OddLines& odd);
Sightings sight_port_list(std::string_view text, OddLines& odd);
Sightings sight_iblinkinfo(std::string_view text, OddLines& odd);
Sightings sight_net_dump(std::string_view text, OddLines& odd);

bool is_ibnetdiscover_line(std::string_view line);
bool is_port_list_line(std::string_view line);
bool is_iblinkinfo_line(std::string_view line);
bool is_net_dump_line(std::string_view line);

/// From a lane's rate in Gb/s, signalled ("53.125") or nominal ("50"), or from its name.
LaneSpeed lane_speed_at(std::string_view rate);

}  // namespace joulepod
