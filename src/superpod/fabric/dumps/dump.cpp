#include "superpod/fabric/dumps/dump.hpp"

#include <array>
#include <unordered_map>

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/dumps/dump_formats.hpp"
#include "superpod/fabric/hosts.hpp"

namespace joulepod {
namespace {

struct DumpFormat {
  std::string_view name;
  bool (*has_line)(std::string_view);
  Sightings (*read)(std::string_view, OddLines&);
};

constexpr std::array<DumpFormat, 4> dump_formats{
    {{"ibnetdiscover", is_ibnetdiscover_line, sight_ibnetdiscover},
     {"ibnetdiscover -p", is_port_list_line, sight_port_list},
     {"iblinkinfo", is_iblinkinfo_line, sight_iblinkinfo},
     {"ibdiagnet", is_net_dump_line, sight_net_dump}}};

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

/// Knows a device by its GUID, or else by its LID, or else by a description that no other has.
class DeviceRegister {
 public:
  explicit DeviceRegister(FabricGraph& graph) : graph_(graph) {}

  [[nodiscard]] std::optional<int> find(const Mention& mention) const {
    if (mention.guid != 0) return only(by_guid_, key_of(mention));
    const auto by_lid = only(by_lid_, mention.lid);
    return by_lid ? by_lid : only(by_description_, trim(mention.description));
  }

  int find_or_add(const Mention& mention) {
    if (const auto known = find(mention)) return *known;
    Device device = described_device(mention.kind, mention.description, mention.guid);
    device.ports = mention.ports;
    device.model = mention.model;
    const int index = graph_.add(std::move(device));
    if (mention.guid != 0) note(by_guid_, key_of(mention), index);
    if (mention.lid > 0 && mention.lid <= limits::fabric_devices) note(by_lid_, mention.lid, index);
    note(by_description_, trim(mention.description), index);
    return index;
  }

 private:
  static constexpr int several = -1;
  template <class Key>
  using Index = std::unordered_map<Key, int>;

  /// Two devices that were given one GUID still have their own LIDs.
  static std::uint64_t key_of(const Mention& mention) {
    return mention.guid ^ static_cast<std::uint64_t>(mention.lid) << 48;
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

void add_seen_link(Dump& dump, Port own, Port peer, const SeenLink& seen, OddLines& odd) {
  const auto valid = [](Port port) {
    return port.number > 0 && port.number <= limits::device_ports;
  };
  if (!valid(own) || !valid(peer)) return odd.add(seen.line, "skipped an impossible port number");
  const bool added = dump.graph.connect(own, peer, seen.rate);
  const auto plug = dump.graph.plug(own);
  if (!plug || plug->peer != peer) {
    return odd.add(seen.line, "skipped a link to a port that has another cable already");
  }
  if (added && !seen.active) dump.inactive_links.push_back(plug->link);
  // Both ends report a link. Where they differ, it runs at the lower rate.
  LinkRate& rate = dump.graph.link(plug->link).rate;
  if (seen.rate.known() && (!rate.known() || seen.rate.bandwidth() < rate.bandwidth())) {
    rate = seen.rate;
  }
}

/// With --node-name-map, ibnetdiscover gives an adapter its name only on its switch's line.
void take_mapped_name(Device& device, const Mention& mention) {
  if (!is_unnamed_adapter(device)) return;
  Device named = described_device(device.kind, mention.description, device.guid);
  if (named.host.empty()) return;
  named.ports = device.ports;
  named.model = device.model;
  device = std::move(named);
}

/// Switches that kept the factory's description are told apart by their GUIDs.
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

Result<Dump> assemble_dump(const Sightings& sightings, OddLines& odd) {
  Dump dump;
  DeviceRegister devices(dump.graph);
  const auto too_many = [&] { return dump.graph.size() > limits::fabric_devices; };
  std::vector<int> recorded;
  for (const Mention& record : sightings.records) {
    if (!too_many()) recorded.push_back(devices.find_or_add(record));
  }
  const int described = dump.graph.size();
  // A peer that one end cannot identify may still be known from its own record, so those wait.
  std::vector<const SeenLink*> waiting;
  for (const SeenLink& seen : sightings.links) {
    if (too_many()) break;
    if (const auto peer = devices.find(seen.peer)) {
      take_mapped_name(dump.graph.device(*peer), seen.peer);
      add_seen_link(dump, {recorded[seen.record], seen.port}, {*peer, seen.peer_port}, seen, odd);
    } else {
      waiting.push_back(&seen);
    }
  }
  for (const SeenLink* seen : waiting) {
    const Port own{recorded[seen->record], seen->port};
    if (too_many() || (seen->peer.guid == 0 && dump.graph.plug(own))) continue;
    add_seen_link(dump, own, {devices.find_or_add(seen->peer), seen->peer_port}, *seen, odd);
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

LaneSpeed lane_speed_at(std::string_view rate) {
  constexpr std::array<std::pair<double, LaneSpeed>, 8> slowest_first{{{2, LaneSpeed::sdr},
                                                                       {4, LaneSpeed::ddr},
                                                                       {8, LaneSpeed::qdr},
                                                                       {13, LaneSpeed::fdr},
                                                                       {20, LaneSpeed::edr},
                                                                       {40, LaneSpeed::hdr},
                                                                       {80, LaneSpeed::ndr},
                                                                       {160, LaneSpeed::xdr}}};
  const auto number = to_number(rate);
  LaneSpeed speed = lane_speed_named(rate);
  for (const auto& [least, named] : slowest_first) {
    if (number && *number >= least) speed = named;
  }
  return speed;
}

bool is_dump(std::string_view text) { return dump_format_of(text) != nullptr; }

Result<Dump> read_dump(const TextFile& file, Warnings& warnings) {
  const DumpFormat* const format = dump_format_of(file.text);
  OddLines odd(file.name, warnings);
  const Sightings sightings = format != nullptr ? format->read(file.text, odd) : Sightings{};
  if (format == nullptr || sightings.records.empty()) {
    return bad_input("{}: no switch or adapter is in it; give the output of ibnetdiscover",
                     file.name);
  }
  Dump dump = TRY(located(file.name, assemble_dump(sightings, odd)));
  odd.finish();
  if (dump.graph.links().empty()) {
    warnings.push_back(
        fmt::format("{}: no cable is in it, so nothing is checked; give the tool's whole output, "
                    "with no filter",
                    file.name));
  }
  dump.format = format->name;
  return dump;
}

}  // namespace joulepod
