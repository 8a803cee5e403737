#include <algorithm>
#include <set>

#include "superpod/fabric/checks/pattern.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"

namespace joulepod {
namespace {

/// The share of similar hosts that must agree before something counts as the pattern.
constexpr double host_pattern_share = 0.75;

bool holds_unnamed_adapter(const FabricGraph& graph, Port port) {
  const auto plug = graph.plug(port);
  return plug && is_unnamed_adapter(graph.device(plug->peer.device));
}

/// A host with half of the adapters or fewer may be of another model.
bool is_surely_degraded(const DegradedHost& host) {
  return host.missing.size() == 1 || host.present > count_of(host.missing);
}

Histogram<int> switch_ports_of(const FabricHost& host) {
  Histogram<int> ports;
  for (const HostLink& link : host.links) ports.add(link.at_switch.number);
  return ports;
}

/// A host uses the same port number on each of its leaves: its slot. Unnamed adapters in one slot
/// on most of a unit's leaves are therefore one host. Returns the number of adapters in each such
/// slot.
std::map<int, int> unnamed_hosts(const FabricGraph& graph, const RailUnit& unit) {
  std::map<int, int> slots;
  for (const UnitRail& rail : unit.rails) {
    if (rail.leaf < 0) continue;
    for (const Plug& plug : graph.plugs(rail.leaf)) {
      if (is_unnamed_adapter(graph.device(plug.peer.device))) ++slots[plug.port];
    }
  }
  std::erase_if(slots, [&](const auto& slot) { return 2 * slot.second <= count_of(unit.rails); });
  return slots;
}

class UnitChecker {
 public:
  UnitChecker(const FabricTopology& topology, const RailUnit& unit, Deviations& found)
      : graph_(topology.graph), hosts_(topology.hosts), unit_(unit), found_(found) {
    int links = 0;
    int in_slot = 0;
    for (const int h : unit.hosts) {
      const Histogram<int> ports = switch_ports_of(hosts_[h]);
      links += ports.total();
      in_slot += ports.of(ports.mode());
      link_counts_.add(ports.total());
    }
    has_slots_ = in_slot >= host_pattern_share * links;
  }

  void run() {
    for (const int h : unit_.hosts) check(hosts_[h]);
    if (has_slots_) check_unnamed_hosts();
  }

 private:
  void check(const FabricHost& host) {
    // 0 if the host's links do not share a port number.
    const int slot = has_slots_ ? switch_ports_of(host).majority().value_or(0) : 0;
    const std::vector<int> rails = rails_of_links(unit_, host);
    const bool labels_known = std::ranges::any_of(rails, [](int rail) { return rail >= 0; });
    std::set<int> served;
    for (std::size_t i = 0; i < rails.size(); ++i) {
      const HostLink& link = host.links[i];
      const int rail = labels_known ? rails[i] : graph_.device(link.at_switch.device).rail;
      served.insert(rail);
      if (rail < 0 || unit_.rails[rail].leaf < 0) continue;
      const Port expected{unit_.rails[rail].leaf, slot};
      if (expected.device != link.at_switch.device || (slot != 0 && expected != link.at_switch)) {
        found_.miscabled.push_back(
            {.anchor = link.adapter, .actual = link.at_switch, .expected = expected});
      }
    }
    DegradedHost degraded{.name = host.name, .present = count_of(host.links)};
    for (int r = 0; r < count_of(unit_.rails); ++r) {
      const UnitRail& rail = unit_.rails[r];
      if (rail.leaf < 0 || served.contains(r) || may_be_unnamed(rail.leaf, slot)) continue;
      degraded.missing.push_back(
          {labels_known ? adapter_name_on(graph_, host, rail.label) : "", {rail.leaf, slot}});
    }
    // If several hosts have this number of links, they are of another model.
    degraded.certain = is_surely_degraded(degraded);
    if (!degraded.missing.empty() && (degraded.certain || link_counts_.of(degraded.present) == 1)) {
      found_.degraded_hosts.push_back(std::move(degraded));
    }
  }

  [[nodiscard]] bool may_be_unnamed(int leaf, int slot) const {
    if (slot != 0) return holds_unnamed_adapter(graph_, {leaf, slot});
    return std::ranges::any_of(graph_.plugs(leaf), [&](const Plug& plug) {
      return is_unnamed_adapter(graph_.device(plug.peer.device));
    });
  }

  void check_unnamed_hosts() {
    for (const auto& [slot, adapters] : unnamed_hosts(graph_, unit_)) {
      DegradedHost degraded{.present = adapters};
      for (const UnitRail& rail : unit_.rails) {
        if (rail.leaf >= 0 && !graph_.plug({rail.leaf, slot})) {
          degraded.missing.push_back({rail.label, {rail.leaf, slot}});
        }
      }
      if (!degraded.missing.empty()) found_.degraded_hosts.push_back(std::move(degraded));
    }
  }

  const FabricGraph& graph_;
  const std::vector<FabricHost>& hosts_;
  const RailUnit& unit_;
  Deviations& found_;
  bool has_slots_ = false;
  Histogram<int> link_counts_;
};

using LabelSet = std::vector<std::string_view>;

/// If a host's adapters are on consecutive ports of one switch, the port of `labels[rank]`.
Port port_in_sequence(const FabricHost& host, const LabelSet& labels, int rank) {
  std::set<Port> starts;
  for (const HostLink& link : host.links) {
    const auto own_rank = std::ranges::find(labels, link.label) - labels.begin();
    starts.insert({link.at_switch.device, link.at_switch.number - static_cast<int>(own_rank)});
  }
  if (starts.size() > 1 || host.links.size() < 2) return unknown_port;
  return {starts.begin()->device, starts.begin()->number + rank};
}

/// With no rails, a host is compared with those whose names follow the same pattern.
void check_against_similar_hosts(const FabricTopology& topology, Deviations& found) {
  std::map<std::string, Histogram<LabelSet>> kinds;
  for (const FabricHost& host : topology.hosts) kinds[name_pattern(host.name)].add(host.labels());
  std::map<std::string, LabelSet> usual;
  for (const auto& [pattern, sets] : kinds) {
    const LabelSet best = sets.mode();
    if (sets.of(best) >= host_pattern_share * sets.total()) usual[pattern] = best;
  }
  for (const FabricHost& host : topology.hosts) {
    const LabelSet& labels = usual[name_pattern(host.name)];
    const LabelSet own = host.labels();
    if (!std::ranges::includes(labels, own, NaturalOrder{})) continue;
    DegradedHost degraded{.name = host.name, .present = count_of(own)};
    for (int rank = 0; rank < count_of(labels); ++rank) {
      if (std::ranges::find(own, labels[rank]) != own.end()) continue;
      const Port port = port_in_sequence(host, labels, rank);
      if (port.device >= 0 && holds_unnamed_adapter(topology.graph, port)) continue;
      degraded.missing.push_back({adapter_name_on(topology.graph, host, labels[rank]), port});
    }
    degraded.certain = is_surely_degraded(degraded);
    if (!degraded.missing.empty()) found.degraded_hosts.push_back(std::move(degraded));
  }
}

}  // namespace

void check_host_cables(const FabricTopology& topology, Deviations& found) {
  if (topology.units.empty()) check_against_similar_hosts(topology, found);
  for (const RailUnit& unit : topology.units) UnitChecker(topology, unit, found).run();
}

int count_compute_hosts(const FabricTopology& topology) {
  Histogram<int> sizes;
  for (const FabricHost& host : topology.hosts) sizes.add(count_of(host.links));
  const int usual = std::max(sizes.mode(), 1);
  int count = 0;
  for (const RailUnit& unit : topology.units) {
    count += count_of(unit.hosts) + count_of(unnamed_hosts(topology.graph, unit));
  }
  if (topology.units.empty()) {
    for (const auto& [size, hosts] : sizes.counts()) count += 2 * size > usual ? hosts : 0;
  }
  const auto unplaced = std::ranges::count_if(topology.graph.devices(), [](const Device& device) {
    return is_unnamed_adapter(device) && device.unit < 0;
  });
  return count + static_cast<int>((unplaced + usual / 2) / usual);
}

}  // namespace joulepod
