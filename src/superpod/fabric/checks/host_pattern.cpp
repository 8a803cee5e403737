#include "superpod/fabric/checks/host_pattern.hpp"

#include <algorithm>
#include <set>

#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/votes.hpp"

namespace joulepod {
namespace {

/// The share of peers that must agree before something counts as the pattern.
constexpr double host_pattern_share = 0.75;

bool holds_unnamed_adapter(const FabricGraph& graph, Port port) {
  const auto plug = graph.plug(port);
  return plug && is_unnamed_adapter(graph.device(plug->peer.device));
}

/// A host with half of the adapters or fewer may be other hardware.
bool is_surely_lame(const LameHost& host) {
  return host.absent.size() == 1 || host.present > count_of(host.absent);
}

Votes<int> switch_ports_of(const FabricHost& host) {
  Votes<int> ports;
  for (const HostLink& link : host.links) ports.add(link.at_switch.number);
  return ports;
}

/// Unnamed adapters in one slot of most of a unit's leaves are one host. For each such slot, the
/// number of its adapters.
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

class UnitJudge {
 public:
  UnitJudge(const Survey& survey, const RailUnit& unit, Deviations& found)
      : graph_(survey.graph), hosts_(survey.hosts), unit_(unit), found_(found) {
    int links = 0;
    int in_slot = 0;
    for (const int h : unit.hosts) {
      const Votes<int> ports = switch_ports_of(hosts_[h]);
      links += ports.total();
      in_slot += ports.of(ports.winner());
      link_counts_.add(ports.total());
    }
    has_slots_ = in_slot >= host_pattern_share * links;
  }

  void run() {
    for (const int h : unit_.hosts) judge(hosts_[h]);
    if (has_slots_) judge_unnamed_hosts();
  }

 private:
  void judge(const FabricHost& host) {
    // A host takes the same port on each of its leaves: its slot. 0 if it has none.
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
        found_.strays.push_back({link.adapter, link.at_switch, expected});
      }
    }
    LameHost lame{.name = host.name, .present = count_of(host.links)};
    for (int r = 0; r < count_of(unit_.rails); ++r) {
      const UnitRail& rail = unit_.rails[r];
      if (rail.leaf < 0 || served.contains(r) || may_be_unnamed(rail.leaf, slot)) continue;
      lame.absent.push_back(
          {labels_known ? adapter_name_on(graph_, host, rail.label) : "", {rail.leaf, slot}});
    }
    // Several hosts that lack as many are another kind of machine.
    lame.certain = is_surely_lame(lame);
    if (!lame.absent.empty() && (lame.certain || link_counts_.of(lame.present) == 1)) {
      found_.lame_hosts.push_back(std::move(lame));
    }
  }

  [[nodiscard]] bool may_be_unnamed(int leaf, int slot) const {
    if (slot != 0) return holds_unnamed_adapter(graph_, {leaf, slot});
    return std::ranges::any_of(graph_.plugs(leaf), [&](const Plug& plug) {
      return is_unnamed_adapter(graph_.device(plug.peer.device));
    });
  }

  void judge_unnamed_hosts() {
    for (const auto& [slot, adapters] : unnamed_hosts(graph_, unit_)) {
      LameHost lame{.present = adapters};
      for (const UnitRail& rail : unit_.rails) {
        if (rail.leaf >= 0 && !graph_.plug({rail.leaf, slot})) {
          lame.absent.push_back({rail.label, {rail.leaf, slot}});
        }
      }
      if (!lame.absent.empty()) found_.lame_hosts.push_back(std::move(lame));
    }
  }

  const FabricGraph& graph_;
  const std::vector<FabricHost>& hosts_;
  const RailUnit& unit_;
  Deviations& found_;
  bool has_slots_ = false;
  Votes<int> link_counts_;
};

using LabelSet = std::vector<std::string>;

LabelSet label_set_of(const FabricHost& host) {
  LabelSet labels;
  labels.reserve(host.links.size());
  for (const HostLink& link : host.links) labels.push_back(link.label);
  return labels;
}

/// Where a host's adapters take a run of ports on one switch, the port of the `rank`th.
Port port_in_run(const FabricHost& host, const LabelSet& labels, int rank) {
  std::set<Port> starts;
  for (const HostLink& link : host.links) {
    const auto own_rank = std::ranges::find(labels, link.label) - labels.begin();
    starts.insert({link.at_switch.device, link.at_switch.number - static_cast<int>(own_rank)});
  }
  if (starts.size() > 1 || host.links.size() < 2) return unknown_port;
  return {starts.begin()->device, starts.begin()->number + rank};
}

/// With no rails, a host is judged against the hosts that are named like it.
void judge_against_namesakes(const Survey& survey, Deviations& found) {
  std::map<std::string, Votes<LabelSet>> kinds;
  for (const FabricHost& host : survey.hosts) kinds[name_shape(host.name)].add(label_set_of(host));
  std::map<std::string, LabelSet> usual;
  for (const auto& [shape, sets] : kinds) {
    const LabelSet best = sets.winner();
    if (sets.of(best) >= host_pattern_share * sets.total()) usual[shape] = best;
  }
  for (const FabricHost& host : survey.hosts) {
    const LabelSet& labels = usual[name_shape(host.name)];
    const LabelSet own = label_set_of(host);
    if (!std::ranges::includes(labels, own, NaturalOrder{})) continue;
    LameHost lame{.name = host.name, .present = count_of(own)};
    for (int rank = 0; rank < count_of(labels); ++rank) {
      if (std::ranges::find(own, labels[rank]) != own.end()) continue;
      const Port port = port_in_run(host, labels, rank);
      if (port.device >= 0 && holds_unnamed_adapter(survey.graph, port)) continue;
      lame.absent.push_back({adapter_name_on(survey.graph, host, labels[rank]), port});
    }
    lame.certain = is_surely_lame(lame);
    if (!lame.absent.empty()) found.lame_hosts.push_back(std::move(lame));
  }
}

}  // namespace

void judge_host_cables(const Survey& survey, Deviations& found) {
  if (survey.units.empty()) judge_against_namesakes(survey, found);
  for (const RailUnit& unit : survey.units) UnitJudge(survey, unit, found).run();
}

int count_compute_hosts(const Survey& survey) {
  Votes<int> sizes;
  for (const FabricHost& host : survey.hosts) sizes.add(count_of(host.links));
  const int usual = std::max(sizes.winner(), 1);
  int count = 0;
  for (const RailUnit& unit : survey.units) {
    count += count_of(unit.hosts) + count_of(unnamed_hosts(survey.graph, unit));
  }
  if (survey.units.empty()) {
    for (const auto& [size, hosts] : sizes.counts()) count += 2 * size > usual ? hosts : 0;
  }
  const auto unplaced = std::ranges::count_if(survey.graph.devices(), [](const Device& device) {
    return is_unnamed_adapter(device) && device.unit < 0;
  });
  return count + static_cast<int>((unplaced + usual / 2) / usual);
}

}  // namespace joulepod
