#include "superpod/fabric/exports/ibsim_net.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/core/text.hpp"
#include "base/core/utf8.hpp"

namespace joulepod {
namespace {

/// ibsim identifies a device by its name alone, between double quotes, and keeps 63 bytes of it.
std::vector<std::string> ibsim_names(const FabricGraph& graph) {
  constexpr std::size_t longest = 63;
  constexpr std::size_t suffix_room = 8;
  std::vector<std::string> names;
  std::unordered_set<std::string> taken;
  for (const Device& device : graph.devices()) {
    std::string name(cut_text(printable(device.name), longest));
    std::ranges::replace_if(
        name, [](char c) { return c == '"' || c == '#'; }, '_');
    const bool is_new = taken.insert(name).second;
    if (name.empty() || !is_new)
      name = fmt::format("{}~{}", cut_text(name, longest - suffix_room), names.size());
    names.push_back(std::move(name));
  }
  return names;
}

LinkRate ibsim_rate(LinkRate rate) {
  return rate.known() ? LinkRate{rate.lanes, std::min(rate.speed, LaneSpeed::hdr)}
                      : LinkRate{4, LaneSpeed::hdr};
}

std::string ibsim_record(const FabricGraph& graph, int index,
                         const std::vector<std::string>& names) {
  const Device& device = graph.device(index);
  const auto plugs = graph.plugs(index);
  std::string text =
      fmt::format("{}\t{} \"{}\"\n", device.is_switch() ? "Switch" : "Hca",
                  std::max({1, device.ports, plugs.empty() ? 0 : plugs.back().port}), names[index]);
  for (const Plug& plug : plugs) {
    if (graph.device(plug.peer.device).kind == DeviceKind::aggregation_node) continue;
    // ibsim reads the width and the speed from the comment, as ibnetdiscover prints it.
    text += fmt::format("[{0}]\t\"{1}\"[{2}]\t# {3}\"{1}\" lid 0 {4}\n", plug.port,
                        names[plug.peer.device], plug.peer.number,
                        device.is_switch() ? "" : "lid 0 lmc 0 ",
                        to_text(ibsim_rate(graph.link(plug.link).rate)));
  }
  return text + '\n';
}

}  // namespace

std::string ibsim_net(const FabricGraph& graph, Warnings& warnings) {
  const auto too_fast = [](const Link& link) { return link.rate.speed > LaneSpeed::hdr; };
  if (std::ranges::any_of(graph.links(), too_fast))
    warnings.emplace_back("ibsim has no rate above HDR, so its net file says HDR");
  const std::vector<std::string> names = ibsim_names(graph);
  std::string text;
  // OpenSM and the tools attach to the first port in the file, so adapters come first.
  for (const DeviceKind kind : {DeviceKind::adapter, DeviceKind::fabric_switch}) {
    for (int index = 0; index < graph.size(); ++index) {
      if (graph.device(index).kind == kind) text += ibsim_record(graph, index, names);
    }
  }
  return text;
}

}  // namespace joulepod
