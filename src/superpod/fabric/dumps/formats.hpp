#pragma once

#include <string_view>
#include <vector>

#include "superpod/fabric/dumps/skipped_lines.hpp"
#include "superpod/fabric/graph.hpp"

// The parsers of the dump formats. Each lists the devices and links that its lines name, and
// dump.cpp merges those into a graph. A new format is a file with two functions like these, an
// InputKind, and a row of `dump_formats` in dump.cpp.
namespace joulepod {

/// A device as one line names it. Formats give different parts.
struct DeviceRecord {
  DeviceKind kind = DeviceKind::adapter;
  std::uint64_t guid = 0;
  int lid = 0;
  std::string_view description{};
  int ports = 0;
  int model = -1;
};

struct LinkRecord {
  /// The index in `records` of the device that has `port`.
  std::size_t record = 0;
  int port = 0;
  DeviceRecord peer{};
  int peer_port = 0;
  LinkRate rate{};
  bool active = true;
  int line = 0;
};

/// Its strings point into the file's text.
struct DumpRecords {
  /// The devices that the file describes itself. One may be listed more than once.
  std::vector<DeviceRecord> records;
  std::vector<LinkRecord> links;
};

DumpRecords parse_ibnetdiscover(std::string_view text, SkippedLines& skipped);
DumpRecords parse_port_list(std::string_view text, SkippedLines& skipped);
DumpRecords parse_iblinkinfo(std::string_view text, SkippedLines& skipped);
DumpRecords parse_net_dump(std::string_view text, SkippedLines& skipped);

bool is_ibnetdiscover_line(std::string_view line);
bool is_port_list_line(std::string_view line);
bool is_iblinkinfo_line(std::string_view line);
bool is_net_dump_line(std::string_view line);

/// For formats that do not give a device's type: from its description and one of its port numbers.
DeviceKind infer_device_kind(std::string_view description, int port);

}  // namespace joulepod
