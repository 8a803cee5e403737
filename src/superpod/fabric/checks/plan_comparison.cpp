#include "superpod/fabric/checks/plan_comparison.hpp"

#include <algorithm>
#include <set>

#include "base/core/text.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/tiers.hpp"

namespace joulepod {
namespace {

/// A plan may leave out a host's domain, and spell names in another case.
std::string host_key(std::string_view name) { return lower(name.substr(0, name.find('.'))); }

/// For each of the planned host's links, the built host's link of the same adapter, or null.
std::vector<const HostLink*> pair_adapters(const FabricHost& planned, const FabricHost& built) {
  std::vector<const HostLink*> pairs;
  std::size_t found = 0;
  for (const HostLink& link : planned.links) {
    const auto same = std::ranges::find(built.links, link.label, &HostLink::label);
    pairs.push_back(same == built.links.end() ? nullptr : &*same);
    if (pairs.back() != nullptr) ++found;
  }
  if (found == std::min(planned.links.size(), built.links.size())) return pairs;
  // The host names its adapters differently, so match them by order if they are all present.
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] = built.links.size() == pairs.size() ? &built.links[i] : nullptr;
  }
  return pairs;
}

/// A cable list may give a host's ports and no adapters, which makes it look like a switch. It is a
/// host if it is named like the dump's hosts, and like none of its switches.
void recognise_hosts(const FabricTopology& topology, FabricGraph& plan) {
  std::set<std::string> patterns;
  for (const FabricHost& host : topology.hosts) patterns.insert(name_pattern(host_key(host.name)));
  for (const Device& device : topology.graph.devices()) {
    if (device.is_switch()) patterns.erase(name_pattern(host_key(device.name)));
  }
  for (int i = 0; i < plan.size(); ++i) {
    Device& device = plan.device(i);
    if (!device.is_switch() || !patterns.contains(name_pattern(host_key(device.name)))) continue;
    device.kind = DeviceKind::adapter;
    device.host = device.name;
  }
}

class PlanComparer {
 public:
  PlanComparer(const FabricTopology& topology, const FabricGraph& plan)
      : graph_(topology.graph),
        hosts_(topology.hosts),
        plan_(plan),
        match_(plan.size(), -1),
        accounted_(graph_.links().size()) {
    found_.planned_rates.resize(graph_.links().size());
  }

  std::optional<PlanComparison> run() {
    if (!match_switches_by_name()) return std::nullopt;
    match_switches_by_ports();
    for (const Link& link : plan_.links()) compare_uplink(link);
    compare_hosts();
    for (auto& [index, missing] : missing_) found_.missing_switches.push_back(std::move(missing));
    for (int i = 0; i < count_of(accounted_); ++i) {
      const auto inside = [&](Port end) {
        return graph_.device(end.device).kind == DeviceKind::aggregation_node;
      };
      if (accounted_[i] || inside(graph_.link(i).a) || inside(graph_.link(i).b)) continue;
      found_.unexpected_links.push_back(i);
    }
    const auto present = std::ranges::count(accounted_, true);
    const auto misplaced = static_cast<double>(found_.miscabled.size());
    const double agreement = present == 0 ? 0 : 1 - misplaced / static_cast<double>(present);
    return PlanComparison{std::move(found_), agreement, renamed_hosts_};
  }

 private:
  /// A planned switch's port in the built fabric.
  [[nodiscard]] Port built(Port planned) const { return {match_[planned.device], planned.number}; }

  [[nodiscard]] std::optional<Plug> plug_at(Port planned) const {
    return match_[planned.device] < 0 ? std::nullopt : graph_.plug(built(planned));
  }

  void match(int planned, int device) {
    match_[planned] = device;
    matched_.insert(device);
  }

  bool match_switches_by_name() {
    std::map<std::string, int> named;
    for (int i = 0; i < graph_.size(); ++i) {
      if (graph_.device(i).is_switch()) named[lower(graph_.device(i).name)] = i;
    }
    std::size_t planned = 0;
    for (int i = 0; i < plan_.size(); ++i) {
      if (!plan_.device(i).is_switch()) continue;
      ++planned;
      const Device device = described_device(DeviceKind::fabric_switch, plan_.device(i).name, 0);
      const auto same = named.find(lower(device.name));
      if (same != named.end() && !matched_.contains(same->second)) match(i, same->second);
    }
    return !matched_.empty() && 2 * matched_.size() >= std::min(planned, named.size());
  }

  /// Matches a switch that was replaced, or never named, by the ports of its neighbours.
  void match_switches_by_ports() {
    for (int i = 0; i < plan_.size(); ++i) {
      if (!plan_.device(i).is_switch() || match_[i] >= 0) continue;
      Histogram<int> there;
      for (const Plug& planned : plan_.plugs(i)) {
        const auto plug = plug_at(planned.peer);
        if (plug && graph_.device(plug->peer.device).is_switch()) there.add(plug->peer.device);
      }
      const auto device = there.majority();
      if (device && !matched_.contains(*device)) {
        match(i, *device);
      } else {
        missing_[i] = {.name = plan_.device(i).name, .tier = plan_.device(i).tier};
      }
    }
  }

  void account_for(int link, LinkRate planned) {
    accounted_[link] = true;
    found_.planned_rates[link] = planned;
  }

  void compare_uplink(const Link& link) {
    Port lower = link.a;
    Port upper = link.b;
    if (!plan_.device(lower.device).is_switch() || !plan_.device(upper.device).is_switch()) return;
    if (plan_.device(lower.device).tier > plan_.device(upper.device).tier) std::swap(lower, upper);
    const bool has_lower = match_[lower.device] >= 0;
    const bool has_upper = match_[upper.device] >= 0;
    if (has_lower && !has_upper) missing_[upper.device].ports.push_back(built(lower));
    if (has_upper && !has_lower) missing_[lower.device].ports.push_back(built(upper));
    if (!has_lower || !has_upper) return;

    const auto to_switch = [&](const std::optional<Plug>& plug) {
      return plug && graph_.device(plug->peer.device).is_switch() && !accounted_[plug->link];
    };
    const auto up = plug_at(lower);
    const auto down = plug_at(upper);
    if (to_switch(up) && !is_planned_elsewhere(*up, lower, upper)) {
      account_for(up->link, link.rate);
      if (up->peer != built(upper))
        found_.miscabled.push_back({built(lower), up->peer, built(upper)});
    } else if (to_switch(down) && is_moved(*down, lower)) {
      account_for(down->link, link.rate);
      found_.miscabled.push_back({built(upper), down->peer, built(lower)});
    } else {
      found_.missing_uplinks.push_back({built(lower), built(upper)});
    }
  }

  /// Whether the cable in an uplink's port leads down, and so belongs to another planned link.
  [[nodiscard]] bool is_planned_elsewhere(const Plug& plug, Port lower, Port upper) const {
    return plug.peer != built(upper) &&
           graph_.device(plug.peer.device).tier < graph_.device(match_[lower.device]).tier;
  }

  /// Whether a cable reaches the right lower switch, at a port for which no uplink is planned.
  [[nodiscard]] bool is_moved(const Plug& down, Port lower) const {
    const auto planned = plan_.plug({lower.device, down.peer.number});
    return down.peer.device == match_[lower.device] &&
           !(planned && leads_up(plan_, lower.device, *planned));
  }

  void compare_hosts() {
    const std::vector<FabricHost> planned = hosts_of(plan_);
    std::map<std::string, const FabricHost*> by_name;
    for (const FabricHost& host : hosts_) by_name[host_key(host.name)] = &host;
    std::set<std::string> taken;
    for (const FabricHost& host : planned) taken.insert(host_key(host.name));
    for (const FabricHost& host : planned) {
      std::string name = host_key(host.name);
      if (!by_name.contains(name)) {
        const std::string other = host_on_ports_of(host);
        if (!other.empty() && !taken.contains(other)) {
          taken.insert(other);
          name = other;
          ++renamed_hosts_;
        }
      }
      const auto own = by_name.find(name);
      compare_host(host, own == by_name.end() ? FabricHost{host.name, {}} : *own->second);
    }
  }

  [[nodiscard]] std::string host_on_ports_of(const FabricHost& planned) const {
    Histogram<std::string> there;
    for (const HostLink& link : planned.links) {
      const auto plug = plug_at(link.at_switch);
      there.add(plug ? host_key(graph_.device(plug->peer.device).host) : "");
    }
    return there.majority().value_or("");
  }

  void compare_host(const FabricHost& planned, const FabricHost& host) {
    const std::vector<const HostLink*> pairs = pair_adapters(planned, host);
    DegradedHost degraded{.name = host.name};
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const HostLink& wanted = planned.links[i];
      const Port expected = built(wanted.at_switch);
      const LinkRate rate = plan_.link(wanted.link).rate;
      const auto there = plug_at(wanted.at_switch);
      if (pairs[i] != nullptr) {
        account_for(pairs[i]->link, rate);
        if (pairs[i]->at_switch != expected && expected.device >= 0) {
          found_.miscabled.push_back({pairs[i]->adapter, pairs[i]->at_switch, expected});
        }
      } else if (there && is_substitute(*there, host, pairs)) {
        account_for(there->link, rate);
      } else if (expected.device < 0) {
        missing_[wanted.at_switch.device].hosts.push_back(host.name);
        continue;
      } else {
        degraded.missing.push_back({plan_.device(wanted.adapter.device).adapter, expected});
        continue;
      }
      ++degraded.present;
    }
    if (!degraded.missing.empty() && !(degraded.present == 0 && is_optional(planned))) {
      found_.degraded_hosts.push_back(std::move(degraded));
    }
  }

  /// An adapter that cannot be matched by name is taken to be the one that is planned at its port.
  [[nodiscard]] bool is_substitute(const Plug& plug, const FabricHost& host,
                                   const std::vector<const HostLink*>& pairs) const {
    const Device& device = graph_.device(plug.peer.device);
    const auto paired = [&](const HostLink* link) { return link && link->link == plug.link; };
    return is_unnamed_adapter(device) ||
           (device.host == host.name && std::ranges::none_of(pairs, paired));
  }

  /// A design leaves room for UFM hosts, on no rail, which a site may do without.
  [[nodiscard]] bool is_optional(const FabricHost& planned) const {
    const HostLink& link = planned.links.front();
    return plan_.device(link.adapter.device).rail < 0 &&
           plan_.device(link.at_switch.device).rail >= 0;
  }

  const FabricGraph& graph_;
  const std::vector<FabricHost>& hosts_;
  const FabricGraph& plan_;
  /// For each planned switch, the built one, or -1.
  std::vector<int> match_;
  std::set<int> matched_;
  std::map<int, MissingSwitch> missing_;
  std::vector<bool> accounted_;
  Deviations found_;
  int renamed_hosts_ = 0;
};

}  // namespace

std::optional<PlanComparison> compare_with_plan(const FabricTopology& topology, FabricGraph plan) {
  const auto has_tier = [](const Device& device) { return device.tier > 0; };
  if (std::ranges::none_of(plan.devices(), has_tier)) {
    recognise_hosts(topology, plan);
    assign_tiers(plan);
  }
  return PlanComparer(topology, plan).run();
}

}  // namespace joulepod
