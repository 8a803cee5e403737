#include <array>

#include "base/core/limits.hpp"
#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/dumps/formats.hpp"

namespace joulepod {
namespace {

/// An id is "S-0002c903007b78b0". ibsim's net files, in the same layout, have a name there.
DeviceRecord device_by_id(std::string_view id) {
  Scanner scanner(id);
  const bool is_switch = scanner.take("S-");
  const bool prefixed = is_switch || scanner.take("H-") || scanner.take("R-");
  const auto guid = prefixed ? scanner.hex() : std::nullopt;
  return {.kind = is_switch ? DeviceKind::fabric_switch : DeviceKind::adapter,
          .guid = guid && scanner.rest().empty() ? *guid : 0,
          .description = id};
}

/// Reads the node description from the comment. It may itself hold quotes.
void take_comment(Scanner& scanner, DeviceRecord& device) {
  if (!scanner.until("#") || !scanner.until("\"")) return;
  const auto description = scanner.until_last("\"");
  if (description && device.guid != 0) device.description = *description;
}

/// Switch 41 "S-b8599f0300fc6de4" # "leaf01" enhanced port 0 lid 13 lmc 0
std::optional<DeviceRecord> node_record(std::string_view line) {
  Scanner scanner(line);
  const bool is_switch = scanner.take("Switch");
  if (!is_switch && !scanner.take("Ca") && !scanner.take("Hca") && !scanner.take("Rt")) {
    return std::nullopt;
  }
  const auto ports = scanner.number();
  const auto id = ports && scanner.take("\"") ? scanner.until("\"") : std::nullopt;
  if (!id) return std::nullopt;
  DeviceRecord device = device_by_id(*id);
  device.kind = is_switch ? DeviceKind::fabric_switch : DeviceKind::adapter;
  device.ports = std::clamp(*ports, 0, limits::device_ports);
  take_comment(scanner, device);
  return device;
}

/// [23] "H-ec0d9a03007d7d0a"[1](ec0d9a03007d7d0a) # "node1 HCA-1" lid 9 4xEDR
std::optional<LinkRecord> node_port(std::string_view line) {
  Scanner scanner(line);
  const auto port = scanner.take("[") ? scanner.number() : std::nullopt;
  const auto id = port && scanner.until("\"") ? scanner.until("\"") : std::nullopt;
  const auto peer_port = id && scanner.take("[") ? scanner.number() : std::nullopt;
  if (!peer_port || !scanner.take("]")) return std::nullopt;
  LinkRecord link{.port = *port, .peer = device_by_id(*id), .peer_port = *peer_port};
  take_comment(scanner, link.peer);
  if (scanner.take("lid")) scanner.number();
  link.rate = link_rate_named(scanner.word());
  return link;
}

bool is_header_or_comment(std::string_view line) {
  constexpr std::array<std::string_view, 11> openings{
      "#",       "vendid=", "sysimgguid=", "switchguid=", "caguid=",     "rtguid=",
      "DR path", "Chassis", "Non-Chassis", "Hostname:",   "Maximum hops"};
  return std::ranges::any_of(openings, [&](auto opening) { return line.starts_with(opening); });
}

struct ListedPort {
  DeviceRecord device;
  int number = 0;
};

/// SW 1719 10 0x7cfe9003009ce5b0
std::optional<ListedPort> listed_port(Scanner& scanner) {
  const std::string_view type = scanner.word();
  if (type != "SW" && type != "CA" && type != "RT") return std::nullopt;
  const auto lid = scanner.number();
  const auto number = scanner.number();
  const auto guid = scanner.take("0x") ? scanner.hex() : std::nullopt;
  if (!lid || !number || !guid) return std::nullopt;
  const DeviceKind kind = type == "SW" ? DeviceKind::fabric_switch : DeviceKind::adapter;
  return ListedPort{{.kind = kind, .guid = *guid, .lid = *lid}, *number};
}

/// PORT 4x EDR - PORT ( 'own' - 'peer' ), or for a port with no cable: PORT 4x ??? 'own'
bool add_listed_port(std::string_view line, int number, DumpRecords& dump) {
  Scanner scanner(line);
  auto own = listed_port(scanner);
  if (!own) return false;
  LinkRate rate = link_rate_named(scanner.word());
  rate.speed = lane_speed_named(scanner.word());
  if (!scanner.take("-")) {
    scanner.take("'");
    const auto quoted = scanner.until_last("'");
    own->device.description = quoted ? *quoted : scanner.rest();
    dump.records.push_back(own->device);
    return true;
  }
  auto peer = listed_port(scanner);
  const auto own_name = peer && scanner.until("'") ? scanner.until("' - '") : std::nullopt;
  const auto peer_name = own_name ? scanner.until_last("'") : std::nullopt;
  if (!peer_name) return false;
  own->device.description = *own_name;
  peer->device.description = *peer_name;
  dump.links.push_back({.record = dump.records.size(),
                        .port = own->number,
                        .peer = peer->device,
                        .peer_port = peer->number,
                        .rate = rate,
                        .line = number});
  dump.records.push_back(own->device);
  return true;
}

}  // namespace

bool is_ibnetdiscover_line(std::string_view line) { return node_record(line).has_value(); }

DumpRecords parse_ibnetdiscover(std::string_view text, SkippedLines& skipped) {
  DumpRecords dump;
  int model = -1;
  // False from a record's first line to its node line, so that if that one is damaged, its ports
  // are not given to the node before.
  bool in_node = false;
  scan_lines(text, [&](std::string_view line, int number) {
    if (auto link = in_node ? node_port(line) : std::nullopt) {
      link->record = dump.records.size() - 1;
      link->line = number;
      dump.links.push_back(*link);
    } else if (Scanner scanner(line); scanner.take("devid=")) {
      model = static_cast<std::uint16_t>(scanner.hex().value_or(0));
      in_node = false;
    } else if (auto record = node_record(line)) {
      record->model = model;
      dump.records.push_back(*record);
      in_node = true;
    } else if (!is_header_or_comment(line)) {
      skipped.skip(number, line);
    }
  });
  return dump;
}

bool is_port_list_line(std::string_view line) {
  Scanner scanner(line);
  return listed_port(scanner).has_value();
}

DumpRecords parse_port_list(std::string_view text, SkippedLines& skipped) {
  DumpRecords dump;
  scan_lines(text, [&](std::string_view line, int number) {
    if (!add_listed_port(line, number, dump) && !is_header_or_comment(line)) {
      skipped.skip(number, line);
    }
  });
  return dump;
}

}  // namespace joulepod
