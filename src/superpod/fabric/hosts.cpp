#include "superpod/fabric/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "superpod/fabric/device_names.hpp"

namespace joulepod {
namespace {

/// A host name with more links than this is shared by several hosts.
constexpr std::size_t most_links_of_a_host = 64;

}  // namespace

std::vector<std::string_view> FabricHost::labels() const {
  std::vector<std::string_view> labels;
  labels.reserve(links.size());
  for (const HostLink& link : links) labels.emplace_back(link.label);
  return labels;
}

void clear_repeated_host_names(FabricGraph& graph) {
  // Some formats list the two ports of one adapter as two devices, so the port is part of the key.
  std::unordered_map<std::string, std::vector<int>> users;
  for (int i = 0; i < graph.size(); ++i) {
    const Device& device = graph.device(i);
    if (device.host.empty() || device.adapter.empty() || graph.plugs(i).empty()) continue;
    users[device.name + '/' + std::to_string(graph.plugs(i).front().port)].push_back(i);
  }
  std::unordered_map<std::string, std::size_t> links;
  for (int i = 0; i < graph.size(); ++i) links[graph.device(i).host] += graph.plugs(i).size();
  for (int i = 0; i < graph.size(); ++i) {
    if (links[graph.device(i).host] > most_links_of_a_host) graph.device(i).host.clear();
  }
  for (const auto& [name, devices] : users) {
    if (devices.size() == 1) continue;
    for (const int device : devices) graph.device(device).host.clear();
  }
}

std::vector<FabricHost> hosts_of(const FabricGraph& graph) {
  std::vector<FabricHost> hosts;
  std::unordered_map<std::string_view, std::size_t> index;
  for (int i = 0; i < graph.size(); ++i) {
    const Device& device = graph.device(i);
    if (device.host.empty()) continue;
    for (const Plug& plug : graph.plugs(i)) {
      if (!graph.device(plug.peer.device).is_switch()) continue;
      const auto [entry, added] = index.emplace(device.host, hosts.size());
      if (added) hosts.push_back({device.host, {}});
      hosts[entry->second].links.push_back({.label = adapter_label(device.adapter, plug.port),
                                            .adapter = {i, plug.port},
                                            .at_switch = plug.peer,
                                            .link = plug.link});
    }
  }
  for (FabricHost& host : hosts) std::ranges::sort(host.links, NaturalOrder{}, &HostLink::label);
  std::ranges::sort(hosts, NaturalOrder{}, &FabricHost::name);
  return hosts;
}

std::string adapter_name_on(const FabricGraph& graph, const FabricHost& host,
                            std::string_view label) {
  const bool driver_style = graph.device(host.links[0].adapter.device).adapter.starts_with("HCA-");
  constexpr int most_adapters = 32;
  for (int number = 1; driver_style && number <= most_adapters; ++number) {
    std::string name = fmt::format("HCA-{}", number);
    if (adapter_label(name, 1) == label) return name;
  }
  return std::string(label);
}

}  // namespace joulepod
