#include "superpod/fabric/wording.hpp"

namespace joulepod {

std::string port_name(const FabricGraph& graph, Port port) {
  const Device& device = graph.device(port.device);
  if (!device.is_switch() && device.host.empty()) {
    return fmt::format("the unnamed adapter {:#018x}", device.guid);
  }
  if (port.number <= (device.is_switch() ? 0 : 1)) return device.name;
  return fmt::format("{} port {}", device.name, port.number);
}

std::string short_list(const std::vector<std::string>& items, std::size_t most) {
  if (items.size() < 2) return join(items, "");
  const bool all = items.size() <= most + 1;
  const std::size_t listed = all ? items.size() - 1 : most;
  return fmt::format("{} and {}", join(std::span(items).first(listed), ", "),
                     all ? items.back() : fmt::format("{} more", items.size() - listed));
}

std::string format(Bandwidth bandwidth) {
  const double gb_per_s = bandwidth / (units::GB / units::s);
  if (gb_per_s < 999.5) return format_number(gb_per_s) + " GB/s";
  return format_number(gb_per_s / 1000) + " TB/s";
}

void add_place(Finding& finding, const FabricGraph& graph, Port at_switch, int adapter) {
  FaultPlace& place = finding.places.emplace_back();
  if (adapter >= 0) {
    place.host = graph.device(adapter).host;
    place.adapter = graph.device(adapter).adapter;
    finding.devices.push_back(adapter);
  }
  if (at_switch.device >= 0) {
    place.switch_name = graph.device(at_switch.device).name;
    place.port = at_switch.number;
    finding.devices.push_back(at_switch.device);
  }
}

void add_link_places(Finding& finding, const FabricGraph& graph, Port a, Port b) {
  if (!graph.device(a.device).is_switch()) return add_place(finding, graph, b, a.device);
  if (!graph.device(b.device).is_switch()) return add_place(finding, graph, a, b.device);
  add_place(finding, graph, a);
  add_place(finding, graph, b);
}

}  // namespace joulepod
