#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/dumps/formats.hpp"

namespace joulepod {
namespace {

struct LinkInfoEnd {
  DeviceRecord device;
  int port = 0;
};

/// [GUID] ["description"] LID PORT[  ]
std::optional<LinkInfoEnd> link_info_end(Scanner& scanner) {
  LinkInfoEnd end;
  if (scanner.take("0x")) end.device.guid = scanner.hex().value_or(0);
  if (scanner.take("\"")) end.device.description = scanner.until_last("\"").value_or("");
  const auto lid = scanner.number();
  const auto port = scanner.number();
  if (!lid || !port || !scanner.until("]")) return std::nullopt;
  end.device.lid = *lid;
  end.port = *port;
  return end;
}

/// "Switch: 0x0000000000200007 leaf08:", "CA: node032 mlx5_7:" or "Router: gateway:"
std::optional<DeviceRecord> link_info_heading(std::string_view line) {
  if (!line.ends_with(':')) return std::nullopt;
  Scanner scanner(line.substr(0, line.size() - 1));
  if (scanner.take("CA:") || scanner.take("Router:"))
    return DeviceRecord{.description = scanner.rest()};
  if (!scanner.take("Switch")) return std::nullopt;
  scanner.take(":");
  const auto guid = scanner.hex();
  if (!guid) return std::nullopt;
  return DeviceRecord{
      .kind = DeviceKind::fabric_switch, .guid = *guid, .description = scanner.rest()};
}

/// 4X 53.125 Gbps Active/ LinkUp
LinkRate link_info_rate(std::string_view state) {
  Scanner scanner(state);
  LinkRate rate = link_rate_named(scanner.word());
  rate.speed = contains(state, "FDR10") ? LaneSpeed::fdr10 : lane_speed_at(scanner.word());
  return rate;
}

/// END ==( STATE )==> END "description" ( ). With -l there are no headings.
bool add_link_info(std::string_view line, int number, const std::optional<DeviceRecord>& heading,
                   DumpRecords& dump) {
  Scanner scanner(line);
  Scanner left(scanner.until("==(").value_or(""));
  auto own = link_info_end(left);
  const auto state = scanner.until(")==>");
  if (!own || !state || (!heading && own->device.guid == 0)) return false;
  DeviceRecord record = heading.value_or(own->device);
  if (!heading) record.kind = infer_device_kind(own->device.description, own->port);
  if (record.guid == 0) record.guid = own->device.guid;
  record.lid = own->device.lid;
  dump.records.push_back(record);
  if (contains(*state, "Down")) return true;

  auto peer = link_info_end(scanner);
  const auto description = peer && scanner.take("\"") ? scanner.until_last("\"") : std::nullopt;
  if (!description) return false;
  peer->device.description = *description;
  peer->device.kind = infer_device_kind(*description, peer->port);
  dump.links.push_back({.record = dump.records.size() - 1,
                        .port = own->port,
                        .peer = peer->device,
                        .peer_port = peer->port,
                        .rate = link_info_rate(*state),
                        .active = contains(*state, "Active"),
                        .line = number});
  return true;
}

/// With no headings, only a later line may show that a device is a switch.
void spread_switch_kind(std::vector<DeviceRecord>& records) {
  for (int i = count_of(records) - 1; i > 0; --i) {
    if (records[i].kind == DeviceKind::fabric_switch && records[i - 1].guid == records[i].guid) {
      records[i - 1].kind = DeviceKind::fabric_switch;
    }
  }
}

}  // namespace

bool is_iblinkinfo_line(std::string_view line) {
  return contains(line, "] ==(") && contains(line, ")==>");
}

DumpRecords parse_iblinkinfo(std::string_view text, SkippedLines& skipped) {
  DumpRecords dump;
  std::optional<DeviceRecord> heading;
  scan_lines(text, [&](std::string_view line, int number) {
    if (const auto next = link_info_heading(line)) {
      heading = next;
    } else if (!add_link_info(line, number, heading, dump)) {
      skipped.skip(number, line);
    }
  });
  spread_switch_kind(dump.records);
  return dump;
}

}  // namespace joulepod
