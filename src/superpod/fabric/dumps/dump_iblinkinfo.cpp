#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/dumps/dump_formats.hpp"

namespace joulepod {
namespace {

/// An adapter has no higher port number.
constexpr int most_adapter_ports = 2;

struct LinkInfoEnd {
  Mention device;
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
std::optional<Mention> link_info_heading(std::string_view line) {
  if (!line.ends_with(':')) return std::nullopt;
  Scanner scanner(line.substr(0, line.size() - 1));
  if (scanner.take("CA:") || scanner.take("Router:")) return Mention{.description = scanner.rest()};
  if (!scanner.take("Switch")) return std::nullopt;
  scanner.take(":");
  const auto guid = scanner.hex();
  if (!guid) return std::nullopt;
  return Mention{.kind = DeviceKind::fabric_switch, .guid = *guid, .description = scanner.rest()};
}

/// 4X 53.125 Gbps Active/ LinkUp
LinkRate link_info_rate(std::string_view state) {
  Scanner scanner(state);
  LinkRate rate = link_rate_named(scanner.word());
  rate.speed = contains(state, "FDR10") ? LaneSpeed::fdr10 : lane_speed_at(scanner.word());
  return rate;
}

DeviceKind kind_shown_by(const LinkInfoEnd& end) {
  const bool is_switch = end.port > most_adapter_ports || describes_switch(end.device.description);
  return is_switch ? DeviceKind::fabric_switch : DeviceKind::adapter;
}

/// END ==( STATE )==> END "description" ( ). With -l there are no headings.
bool add_link_info(std::string_view line, int number, const std::optional<Mention>& heading,
                   Sightings& sightings) {
  Scanner scanner(line);
  Scanner left(scanner.until("==(").value_or(""));
  auto own = link_info_end(left);
  const auto state = scanner.until(")==>");
  if (!own || !state || (!heading && own->device.guid == 0)) return false;
  Mention record = heading.value_or(own->device);
  if (!heading) record.kind = kind_shown_by(*own);
  if (record.guid == 0) record.guid = own->device.guid;
  record.lid = own->device.lid;
  sightings.records.push_back(record);
  if (contains(*state, "Down")) return true;

  auto peer = link_info_end(scanner);
  const auto description = peer && scanner.take("\"") ? scanner.until_last("\"") : std::nullopt;
  if (!description) return false;
  peer->device.description = *description;
  peer->device.kind = kind_shown_by(*peer);
  sightings.links.push_back({sightings.records.size() - 1, own->port, peer->device, peer->port,
                             link_info_rate(*state), contains(*state, "Active"), number});
  return true;
}

/// With no headings, only a later line may show that a device is a switch.
void spread_switch_kind(std::vector<Mention>& records) {
  for (std::size_t i = records.size(); i-- > 1;) {
    if (records[i].kind == DeviceKind::fabric_switch && records[i - 1].guid == records[i].guid) {
      records[i - 1].kind = DeviceKind::fabric_switch;
    }
  }
}

}  // namespace

bool is_iblinkinfo_line(std::string_view line) {
  return contains(line, "] ==(") && contains(line, ")==>");
}

Sightings sight_iblinkinfo(std::string_view text, OddLines& odd) {
  Sightings sightings;
  std::optional<Mention> heading;
  scan_lines(text, [&](std::string_view line, int number) {
    if (const auto next = link_info_heading(line)) {
      heading = next;
    } else if (!add_link_info(line, number, heading, sightings)) {
      odd.skip(number, line);
    }
  });
  spread_switch_kind(sightings.records);
  return sightings;
}

}  // namespace joulepod
