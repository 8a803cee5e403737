#include <algorithm>
#include <bit>
#include <set>
#include <unordered_map>

#include "superpod/fabric/checks/findings.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

using AdapterPorts = std::vector<const AdapterPort*>;

/// A host's ports, grouped by what is wrong with them.
struct PortFaults {
  Bandwidth top_rate;
  int at_top_rate = 0;
  /// How many adapters at the top rate it lacks for a full set.
  int lacking = 0;
  AdapterPorts down;
  AdapterPorts waiting;
  AdapterPorts slow;
};

/// The fastest ports are the compute adapters, of which a host has one for each GPU: 4 or 8. Slower
/// ones serve storage and management, and count as faults only where that set is short.
PortFaults faults_of(const HostStatus& host, const std::optional<SystemSpec>& system) {
  PortFaults faults;
  Histogram<Bandwidth> rates;
  for (const AdapterPort& port : host.ports) {
    if (port.state == PortState::down) faults.down.push_back(&port);
    if (port.state == PortState::waiting_for_manager) faults.waiting.push_back(&port);
    if (port.state != PortState::down) rates.add(port.rate);
  }
  faults.top_rate = rates.greatest_with_share(0.25);
  if (system) faults.top_rate = system->nic;
  std::set<std::pair<std::string, bool>> compute_models;
  for (const AdapterPort& port : host.ports) {
    if (port.state == PortState::down || port.rate < faults.top_rate) continue;
    ++faults.at_top_rate;
    compute_models.emplace(port.model, port.ethernet);
  }
  const auto rounded = std::bit_ceil(static_cast<unsigned>(faults.at_top_rate));
  const int full_set = system ? system->gpus_per_node : static_cast<int>(rounded);
  faults.lacking = std::max(0, full_set - faults.at_top_rate);
  for (const AdapterPort& port : host.ports) {
    const bool alike =
        compute_models.empty() || compute_models.contains({port.model, port.ethernet});
    if (port.state == PortState::down || port.rate >= faults.top_rate || !alike) continue;
    // A slower port belongs to another network if the set is full, or if several ports of an
    // unknown model share its rate.
    if (rates.of(port.rate) <= faults.lacking || (faults.lacking > 0 && !port.model.empty())) {
      faults.slow.push_back(&port);
    }
  }
  return faults;
}

class AdapterChecker {
 public:
  AdapterChecker(const FabricGraph& graph, Findings& findings)
      : graph_(graph), findings_(findings) {
    for (int i = 0; i < graph.size(); ++i) by_guid_[graph.device(i).guid] = i;
    by_guid_.erase(0);
    for (const Finding& finding : findings) {
      for (const FaultPlace& place : finding.places) {
        if (finding.severity == Severity::error && !place.host.empty()) {
          reported_.emplace(place.host, adapter_label(place.adapter, 1));
        }
      }
    }
  }

  void check(const HostStatus& status, std::optional<SystemSpec> system) {
    // A host with few ports manages the pod, and is not one of its nodes.
    if (system && 2 * count_of(status.ports) <= system->gpus_per_node) system.reset();
    host_ = host_of(status);
    subject_ = host_.empty() ? "The host of " + status.file : host_;
    const PortFaults faults = faults_of(status, system);
    const bool needed = faults.lacking > 0 || faults.at_top_rate < 4;
    report(faults.down, "has no link on",
           {.kind = FindingKind::dead_adapter,
            .severity = needed ? Severity::error : Severity::warning,
            .action = "Reseat or replace the cable of a port that is polling, and enable one that "
                      "is disabled, unless it is meant to be unused."});
    report(faults.waiting, "has a link but no active port on",
           {.kind = FindingKind::inactive_link,
            .action = "Check with sminfo that a subnet manager runs."});
    report(faults.slow, fmt::format("runs below {:g} Gb/s on", faults.top_rate / units::Gbit_per_s),
           {.kind = FindingKind::slow_link,
            .action = "Clean and reseat the cable; replace it if the rate stays low."});
    // Adapters that ibstat does not list. With no system named, only 7 of 8 is a sure sign.
    const int unlisted = faults.lacking - count_of(faults.down) - count_of(faults.slow);
    if (unlisted > 0 && (system || faults.at_top_rate == 7) && !has_reports()) {
      findings_.push_back(
          {.kind = FindingKind::dead_adapter,
           .message = fmt::format("{} has {} of its {} adapters of {:g} Gb/s.", subject_,
                                  faults.at_top_rate, faults.at_top_rate + faults.lacking,
                                  faults.top_rate / units::Gbit_per_s),
           .action = "Look for the others with lspci and dmesg, and reseat them.",
           .places = {{.host = host_}},
           .count = unlisted});
    }
  }

 private:
  [[nodiscard]] int device_of(const AdapterPort& port) const {
    for (const std::uint64_t guid : {port.node_guid, port.port_guid}) {
      if (const auto found = by_guid_.find(guid); found != by_guid_.end()) return found->second;
    }
    return -1;
  }

  [[nodiscard]] std::string host_of(const HostStatus& status) const {
    for (const AdapterPort& port : status.ports) {
      const int device = device_of(port);
      if (device >= 0 && !graph_.device(device).host.empty()) return graph_.device(device).host;
    }
    return status.host;
  }

  [[nodiscard]] bool has_reports() const {
    const auto first = reported_.lower_bound({host_, ""});
    return first != reported_.end() && first->first == host_;
  }

  /// Adds the finding for those of the ports that the dump has not reported: "HOST `problem`
  /// PORTS."
  void report(const AdapterPorts& ports, std::string_view problem, Finding finding) {
    std::vector<std::string> parts;
    for (const AdapterPort* port : ports) {
      if (reported_.contains({host_, port->adapter})) continue;
      const int device = device_of(*port);
      const auto plug = device < 0 ? std::nullopt : graph_.plug({device, port->number});
      add_place(finding, graph_, plug ? plug->peer : unknown_port, device);
      finding.places.back().host = host_;
      finding.places.back().adapter = port->adapter;
      parts.push_back(fmt::format("{} port {} ({}{})", port->adapter, port->number,
                                  port->state == PortState::active
                                      ? fmt::format("{:g} Gb/s", port->rate / units::Gbit_per_s)
                                      : port->physical_state,
                                  plug ? ", to " + port_name(graph_, plug->peer) : ""));
    }
    if (parts.empty()) return;
    finding.count = count_of(parts);
    finding.message = fmt::format("{} {} {}.", subject_, problem, short_list(parts, 8));
    findings_.push_back(std::move(finding));
  }

  const FabricGraph& graph_;
  Findings& findings_;
  std::unordered_map<std::uint64_t, int> by_guid_;
  /// Hosts and adapters that the dump's findings name.
  std::set<std::pair<std::string, std::string>> reported_;
  std::string host_;
  std::string subject_;
};

}  // namespace

void add_adapter_findings(const std::vector<HostStatus>& hosts, const FabricGraph& graph,
                          const std::optional<SystemSpec>& system, Findings& findings) {
  if (hosts.empty()) return;
  AdapterChecker checker(graph, findings);
  for (const HostStatus& host : hosts) checker.check(host, system);
}

}  // namespace joulepod
