#include "superpod/fabric/dumps/dump.hpp"

#include <array>
#include <unordered_map>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/dumps/formats.hpp"
#include "superpod/fabric/hosts.hpp"

namespace joulepod {
namespace {

struct DumpFormat {
  InputKind kind;
  bool (*has_line)(std::string_view);
  DumpRecords (*read)(std::string_view, SkippedLines&);
};

constexpr std::array<DumpFormat, 4> dump_formats{
    {{InputKind::ibnetdiscover, is_ibnetdiscover_line, parse_ibnetdiscover},
     {InputKind::port_list, is_port_list_line, parse_port_list},
     {InputKind::iblinkinfo, is_iblinkinfo_line, parse_iblinkinfo},
     {InputKind::ibdiagnet, is_net_dump_line, parse_net_dump}}};

const DumpFormat* dump_format_of(std::string_view text) {
  for (Scanner lines(text); !lines.rest().empty();) {
    const auto ended = lines.until("\n");
    const std::string_view line = ended ? *ended : lines.rest();
    for (const DumpFormat& format : dump_formats) {
      if (format.has_line(line)) return &format;
    }
    if (!ended) break;
  }
  return nullptr;
}

/// Identifies a device by its GUID, or else by its LID, or else by a unique node description.
class DeviceIndex {
 public:
  explicit DeviceIndex(FabricGraph& graph) : graph_(graph) {}

  [[nodiscard]] std::optional<int> find(const DeviceRecord& record) const {
    if (record.guid != 0) return only(by_guid_, key_of(record));
    const auto by_lid = only(by_lid_, record.lid);
    return by_lid ? by_lid : only(by_description_, trim(record.description));
  }

  int find_or_add(const DeviceRecord& record) {
    if (const auto known = find(record)) return *known;
    Device device = described_device(record.kind, record.description, record.guid);
    device.ports = record.ports;
    device.model = record.model;
    const int index = graph_.add(std::move(device));
    if (record.guid != 0) note(by_guid_, key_of(record), index);
    if (record.lid > 0 && record.lid <= limits::fabric_devices) note(by_lid_, record.lid, index);
    note(by_description_, trim(record.description), index);
    return index;
  }

 private:
  static constexpr int several = -1;
  template <class Key>
  using Index = std::unordered_map<Key, int>;

  /// Two devices that were given one GUID still have their own LIDs.
  static std::uint64_t key_of(const DeviceRecord& record) {
    return record.guid ^ static_cast<std::uint64_t>(record.lid) << 48;
  }

  template <class Key>
  static void note(Index<Key>& index, Key key, int device) {
    const auto [entry, added] = index.emplace(key, device);
    if (!added) entry->second = several;
  }

  template <class Key>
  static std::optional<int> only(const Index<Key>& index, Key key) {
    const auto found = index.find(key);
    if (found == index.end() || found->second == several) return std::nullopt;
    return found->second;
  }

  FabricGraph& graph_;
  Index<std::uint64_t> by_guid_;
  Index<int> by_lid_;
  Index<std::string_view> by_description_;
};

void add_dump_link(Dump& dump, Port own, Port peer, const LinkRecord& link, SkippedLines& skipped) {
  const auto valid = [](Port end) { return end.number > 0 && end.number <= limits::device_ports; };
  if (!valid(own) || !valid(peer))
    return skipped.add(link.line, "skipped an impossible port number");
  const bool added = dump.graph.connect(own, peer, link.rate);
  const auto plug = dump.graph.plug(own);
  if (!plug || plug->peer != peer) {
    return skipped.add(link.line, "skipped a link to a port that has another cable already");
  }
  if (added && !link.active) dump.inactive_links.push_back(plug->link);
  // Both ends report a link. Where they differ, it runs at the lower rate.
  LinkRate& rate = dump.graph.link(plug->link).rate;
  if (link.rate.known() && (!rate.known() || link.rate.bandwidth() < rate.bandwidth())) {
    rate = link.rate;
  }
}

/// With --node-name-map, ibnetdiscover gives an adapter its name only on its switch's line.
void take_mapped_name(Device& device, const DeviceRecord& record) {
  if (!is_unnamed_adapter(device)) return;
  Device named = described_device(device.kind, record.description, device.guid);
  if (named.host.empty()) return;
  named.ports = device.ports;
  named.model = device.model;
  device = std::move(named);
}

/// Appends the GUID to switch names that repeat, such as the factory's description.
void distinguish_switch_names(FabricGraph& graph) {
  std::unordered_map<std::string, int> uses;
  for (const Device& device : graph.devices()) {
    if (device.is_switch()) ++uses[device.name];
  }
  for (int i = 0; i < graph.size(); ++i) {
    Device& device = graph.device(i);
    if (device.is_switch() && uses[device.name] > 1) {
      device.name += fmt::format(" {:#018x}", device.guid);
    }
  }
}

Result<Dump> assemble_dump(const DumpRecords& parsed, SkippedLines& skipped) {
  Dump dump;
  DeviceIndex devices(dump.graph);
  const auto too_many = [&] { return dump.graph.size() > limits::fabric_devices; };
  std::vector<int> recorded;
  for (const DeviceRecord& record : parsed.records) {
    if (!too_many()) recorded.push_back(devices.find_or_add(record));
  }
  const int described = dump.graph.size();
  // Links to known devices go first: their other end may identify a peer that this end cannot.
  std::vector<const LinkRecord*> waiting;
  for (const LinkRecord& link : parsed.links) {
    if (too_many()) break;
    if (const auto peer = devices.find(link.peer)) {
      take_mapped_name(dump.graph.device(*peer), link.peer);
      add_dump_link(dump, {recorded[link.record], link.port}, {*peer, link.peer_port}, link,
                    skipped);
    } else {
      waiting.push_back(&link);
    }
  }
  for (const LinkRecord* link : waiting) {
    const Port own{recorded[link->record], link->port};
    if (too_many() || (link->peer.guid == 0 && dump.graph.plug(own))) continue;
    add_dump_link(dump, own, {devices.find_or_add(link->peer), link->peer_port}, *link, skipped);
  }
  if (too_many()) {
    return bad_input("more than the limit of {} devices; give one subnet", limits::fabric_devices);
  }
  for (int i = described; i < dump.graph.size(); ++i) {
    if (dump.graph.device(i).is_switch()) ++dump.undescribed_switches;
  }
  distinguish_switch_names(dump.graph);
  return dump;
}

}  // namespace

DeviceKind infer_device_kind(std::string_view description, int port) {
  constexpr int most_adapter_ports = 2;
  constexpr std::array switch_marks{"MF0;", "Quantum", "Switch", "Infiniscale", "Voltaire"};
  const auto is_present = [&](const char* mark) { return contains(description, mark); };
  const bool is_switch = port > most_adapter_ports || std::ranges::any_of(switch_marks, is_present);
  return is_switch ? DeviceKind::fabric_switch : DeviceKind::adapter;
}

bool is_dump(std::string_view text) { return dump_format_of(text) != nullptr; }

Result<Dump> read_dump(const TextFile& file, Warnings& warnings) {
  const DumpFormat* const format = dump_format_of(file.text);
  SkippedLines skipped(file.name, warnings);
  const DumpRecords parsed = format != nullptr ? format->read(file.text, skipped) : DumpRecords{};
  if (format == nullptr || parsed.records.empty()) {
    return bad_input("{}: no switch or adapter is in it; give the output of ibnetdiscover",
                     file.name);
  }
  Dump dump = TRY(located(file.name, assemble_dump(parsed, skipped)));
  skipped.finish();
  if (dump.graph.links().empty()) {
    warnings.push_back(
        fmt::format("{}: no cable is in it, so nothing is checked; give the tool's whole output, "
                    "with no filter",
                    file.name));
  }
  dump.format = format->kind;
  return dump;
}

}  // namespace joulepod
