#include "superpod/fabric/checks/findings.hpp"

#include <algorithm>
#include <map>

#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/hosts.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// "port 39" or "ports 39 and 40"
std::string numbers_text(const std::vector<int>& ports) {
  std::vector<std::string> words;
  words.reserve(ports.size());
  for (const int port : ports) words.push_back(std::to_string(port));
  return fmt::format("port{} {}", ports.size() == 1 ? "" : "s", short_list(words, 8));
}

std::string ports_text(const FabricGraph& graph, int device, const std::vector<int>& ports) {
  return graph.device(device).name + (ports[0] == 0 ? "" : ' ' + numbers_text(ports));
}

Finding missing_switch_finding(const FabricGraph& graph, const MissingSwitch& missing) {
  Finding finding{.kind = FindingKind::missing_switch,
                  .severity = missing.certain ? Severity::error : Severity::warning,
                  .action = "Check that switch's power and its cables.",
                  .places = {{.switch_name = missing.name}}};
  constexpr std::array tier_names{"leaf switch", "spine switch", "core switch"};
  const std::string_view tier = tier_names[std::clamp(missing.tier, 1, 3) - 1];
  std::string& text = finding.message;
  text = missing.name.empty() ? fmt::format("A {}", tier)
                              : fmt::format("The {} {}", tier, missing.name);
  text += missing.certain ? " is missing." : " may be missing.";
  if (!missing.hosts.empty()) {
    text += fmt::format(" The rail{} is down on {}.",
                        missing.adapter.empty() ? " that it serves" : " of " + missing.adapter,
                        short_list(missing.hosts, 2));
  }
  std::map<int, std::vector<int>> ports;
  for (const Port port : missing.ports) {
    ports[port.device].push_back(port.number);
    add_place(finding, graph, port);
  }
  if (!ports.empty()) {
    const auto& [device, numbers] = *std::ranges::min_element(
        ports, {}, [&](const auto& entry) { return graph.device(entry.first).name; });
    text += fmt::format(" Nothing answers at {}", ports_text(graph, device, numbers));
    if (ports.size() > 1) {
      text +=
          ", nor at its ports on " + counted(count_of(ports) - 1, "other switch", "other switches");
    }
    text += '.';
  }
  for (const std::string& host : missing.hosts) finding.places.push_back({host, missing.adapter});
  return finding;
}

/// Cables between the same two switches share a transceiver or a route, so they are one finding.
Finding missing_uplinks_finding(const FabricGraph& graph,
                                const std::vector<MissingUplink>& cables) {
  const int lower = cables[0].lower.device;
  const int upper = cables[0].upper.device;
  Finding finding{
      .kind = graph.device(lower).tier > 1 ? FindingKind::missing_spine_link
                                           : FindingKind::missing_uplink,
      .action = "Reseat or replace the cable. Two at neighbouring ports may share a transceiver.",
      .count = count_of(cables)};
  std::vector<int> from;
  std::vector<int> to;
  for (const MissingUplink& cable : cables) {
    from.push_back(cable.lower.number);
    to.push_back(cable.upper.number);
    add_place(finding, graph, cable.lower);
    if (upper >= 0) add_place(finding, graph, cable.upper);
  }
  finding.message =
      fmt::format("{} is missing {}{}{}.", graph.device(lower).name,
                  cables.size() == 1 ? "the uplink" : counted(finding.count, "uplink"),
                  from[0] == 0 ? "" : " from " + numbers_text(from),
                  upper < 0 ? "" : " to " + ports_text(graph, upper, to));
  return finding;
}

Finding degraded_host_finding(const FabricGraph& graph, const DegradedHost& host) {
  const bool gone = host.present == 0;
  Finding finding{.kind = gone ? FindingKind::missing_host : FindingKind::dead_adapter,
                  .severity = host.certain ? Severity::error : Severity::warning,
                  .count = count_of(host.missing)};
  std::vector<std::string> parts;
  for (const MissingAdapter& missing : host.missing) {
    add_place(finding, graph, missing.expected);
    finding.places.back().host = host.name;
    finding.places.back().adapter = missing.adapter;
    parts.push_back(missing.adapter.empty() ? "an adapter" : missing.adapter);
    if (missing.expected.device >= 0) parts.back() += " to " + port_name(graph, missing.expected);
  }
  const std::string name = host.name.empty() ? "An unnamed host" : host.name;
  if (gone) {
    finding.message =
        fmt::format("{} is not on the fabric: no link from {}.", name, short_list(parts, 1));
    finding.action = "Power it on, and check that its InfiniBand driver is loaded.";
  } else {
    finding.message = fmt::format("{} has {} of its {} adapters up: no link from {}.", name,
                                  host.present, host.present + finding.count, short_list(parts));
    finding.action =
        "Drain the host and run ibstat on it. Reseat the cable if the port is "
        "polling, and the adapter if it is not listed.";
  }
  return finding;
}

/// Adds the links to the finding's places, and returns a list of them for its message.
std::string add_links(Finding& finding, const FabricGraph& graph, const std::vector<int>& links) {
  std::vector<std::string> texts;
  texts.reserve(links.size());
  for (const int index : links) {
    const Link& link = graph.link(index);
    add_link_places(finding, graph, link.a, link.b);
    texts.push_back(port_name(graph, link.a) + " to " + port_name(graph, link.b));
  }
  finding.count = count_of(links);
  return short_list(texts, 2);
}

}  // namespace

Findings missing_part_findings(const FabricGraph& graph, const Deviations& found) {
  Findings findings;
  for (const MissingSwitch& missing : found.missing_switches) {
    findings.push_back(missing_switch_finding(graph, missing));
  }
  std::map<std::pair<int, int>, std::vector<MissingUplink>> by_switches;
  for (const MissingUplink& cable : found.missing_uplinks) {
    by_switches[{cable.lower.device, cable.upper.device}].push_back(cable);
  }
  for (const auto& [ends, cables] : by_switches) {
    findings.push_back(missing_uplinks_finding(graph, cables));
  }
  for (const DegradedHost& host : found.degraded_hosts)
    findings.push_back(degraded_host_finding(graph, host));
  return findings;
}

Findings unexpected_link_findings(const FabricGraph& graph, const std::vector<int>& links) {
  // A host's cables are one finding, and so are those between two switches.
  std::map<std::pair<std::string, std::string>, std::vector<int>> groups;
  for (const int index : links) {
    const Device& a = graph.device(graph.link(index).a.device);
    const Device& b = graph.device(graph.link(index).b.device);
    if (a.is_switch() && b.is_switch()) {
      groups[std::minmax(a.name, b.name)].push_back(index);
    } else {
      groups[{a.host + b.host, ""}].push_back(index);
    }
  }
  Findings findings;
  for (const auto& [ends, group] : groups) {
    const bool loop = graph.link(group[0]).a.device == graph.link(group[0]).b.device;
    Finding finding{.kind = loop ? FindingKind::loopback_cable : FindingKind::unexpected_link,
                    .severity = Severity::warning,
                    .action = loop ? "Remove what is not there for a test."
                                   : "Remove it, or add it to the cable list if it is meant."};
    finding.message = fmt::format(
        "{}: {}.", loop ? "A switch is cabled to itself" : "Cabling that has no place in the tree",
        add_links(finding, graph, group));
    findings.push_back(std::move(finding));
  }
  return findings;
}

Findings inactive_link_findings(const FabricGraph& graph, const std::vector<int>& links) {
  if (links.empty()) return {};
  Finding finding{.kind = FindingKind::inactive_link,
                  .action = "Check with sminfo that a subnet manager runs, and read its log."};
  const std::string list = add_links(finding, graph, links);
  finding.message = fmt::format("{} up but not active: {}.",
                                counted(finding.count, "link is", "links are"), list);
  return {finding};
}

Findings unnamed_host_findings(const FabricGraph& graph) {
  Finding finding{.kind = FindingKind::unnamed_host,
                  .severity = Severity::warning,
                  .action =
                      "Give each host its own name and restart rdma-ndd on it. Until then "
                      "topology.conf leaves it out, and its rails cannot be checked.",
                  .count = 0};
  Histogram<std::string> descriptions;
  std::vector<std::string> ports;
  for (int i = 0; i < graph.size(); ++i) {
    const Device& device = graph.device(i);
    if (!is_unnamed_adapter(device) || graph.plugs(i).empty()) continue;
    ++finding.count;
    descriptions.add(device.adapter.empty() ? "with the factory's description"
                                            : quote(split(device.name, ' ')[0]));
    add_place(finding, graph, graph.plugs(i).front().peer, i);
    ports.push_back(port_name(graph, graph.plugs(i).front().peer));
  }
  if (finding.count == 0) return {};
  std::vector<std::string> kinds;
  for (const auto& [text, count] : descriptions.counts()) {
    kinds.push_back(fmt::format("{} {}", count, text));
  }
  std::ranges::sort(ports, NaturalOrder{});
  finding.message = fmt::format("{} no usable host name ({}), at {}.",
                                counted(finding.count, "adapter has", "adapters have"),
                                short_list(kinds), short_list(ports, 2));
  return {finding};
}

Findings routing_findings(const Routing& routing) {
  const std::string reason = routing.reason.empty() ? "" : ", saying \"" + routing.reason + '"';
  const std::string source = fmt::format("({}){}", routing.where, reason);
  if (routing.engine.empty()) {
    return {
        {.kind = FindingKind::routing_failed,
         .message = fmt::format("No engine of OpenSM could route the fabric {}.", source),
         .action = "Mend the cables between switches, or take no_fallback out of routing_engine."}};
  }
  if (routing.failed_engine.empty()) return {};
  // Any other engine than the default is one that the administrator listed as second choice.
  return {
      {.kind = FindingKind::routing_fallback,
       .severity = routing.engine == opensm_default_engine ? Severity::error : Severity::warning,
       .message = fmt::format("OpenSM fell back from {} to {} routing {}.", routing.failed_engine,
                              routing.engine, source),
       .action = fmt::format("Mend the cables between switches; OpenSM returns to {} by itself. "
                             "Until then, routes are not balanced for collectives.",
                             routing.failed_engine)}};
}

}  // namespace joulepod
