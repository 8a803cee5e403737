#include "superpod/design/views/design_views.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

std::string design_flops(const Cluster& cluster) {
  const GpuSpec& gpu = cluster.system.gpu;
  std::vector<std::string> rates;
  for (const auto& [name, rate] : {std::pair("BF16", std::optional(gpu.bf16)),
                                   std::pair("FP8", gpu.fp8), std::pair("FP4", gpu.fp4)}) {
    if (!rate) continue;
    const double peta = cluster.gpus() * *rate / units::TFLOP_per_s / 1000;
    rates.push_back(fmt::format("{} PFLOP/s {}", format_number(peta), name));
  }
  return join(rates, ", ") + ", without sparsity";
}

Sheet design_fabric_sheet(const PodDesign& design) {
  const FatTree& tree = design.inventory.tree;
  const bool cores = tree.cores > 0;
  std::string ufm = tree.ufm_links > 0 ? fmt::format(", {} UFM-leaf", tree.ufm_links) : "";
  if (tree.ufm_in_node_ports) ufm = fmt::format(" ({} for UFM)", tree.ufm_links);
  return {
      .align = "ll",
      .rows = {
          {"Shape", fmt::format("{} rails of {} in {} tiers; a leaf has {} links down and {} up",
                                tree.rails, to_text(design.graph.link(0).rate), tree.tiers(),
                                tree.nodes_per_cell, tree.leaf_uplinks)},
          {"Switches", fmt::format("{} leaf, {} spine, {} core", tree.leaves(), tree.spines(),
                                   cores ? std::to_string(tree.cores) : "no")},
          {"Cables",
           fmt::format("{} node-leaf{}, {} leaf-spine{}", tree.node_leaf_cables(), ufm,
                       tree.leaf_spine_cables(),
                       cores ? fmt::format(", {} spine-core", tree.spine_core_cables()) : "")},
          {"Bisection", format(design.bisection()) + " each way"},
          {"Peak rate", design_flops(design.cluster)}}};
}

Sheet design_cable_sheet(const PodDesign& design) {
  Sheet sheet{{"Kind", "Cables", "Lengths", "Switch transceivers", "Host transceivers"}, "lrrrr"};
  for (const auto& [medium, order] : design.cabling.orders) {
    const double shortest = order.lengths.begin()->first / units::m;
    const double longest = order.lengths.rbegin()->first / units::m;
    sheet.rows.push_back(
        {replace_all(name_in(medium_names, medium), "_", " "), std::to_string(order.cables),
         shortest == longest ? fmt::format("{:g} m", longest)
                             : fmt::format("{:g} to {:g} m", shortest, longest),
         std::to_string(order.switch_transceivers), std::to_string(order.host_transceivers)});
  }
  return sheet;
}

Sheet design_equipment_sheet(const PodDesign& design) {
  Sheet sheet{{"", "Model", "Count", "Typical", "Peak"}, "llrrr"};
  for (const Equipment& each : design.inventory.equipment) {
    sheet.rows.push_back({std::string(name_in(rack_role_names, each.role)), each.part.model,
                          std::to_string(each.count), format(each.count * each.part.typical),
                          format(each.count * each.part.peak)});
  }
  sheet.rows.push_back({"optics", "", "", format(design.optics_power()), "included"});
  sheet.rows.push_back(
      {"IT power", "", "", format(design.typical_power()), format(design.inventory.peak())});
  sheet.marked_row = static_cast<int>(sheet.rows.size()) - 1;
  return sheet;
}

std::string design_liquid(const PodDesign& design) {
  const PodCooling& cooling = design.cooling;
  if (cooling.liquid_fraction < 0.0005) return "none is needed";
  std::string share = format_share(cooling.liquid_fraction) + " of the nodes' heat";
  if (cooling.liquid_fraction <= design.cluster.system.liquid_fraction)
    return share + ", which their cold plates take";
  if (design.blueprint.rack_scale() || cooling.nodes_per_rack_without_more_liquid == 0)
    return share;
  return fmt::format("{}, or else only {} in a rack", share,
                     cooling.nodes_per_rack_without_more_liquid);
}

Sheet design_room_sheet(const PodDesign& design) {
  const StorageFabric& storage = design.inventory.storage;
  const auto of_nodes = design.floor.racks_of_nodes();
  return {
      .align = "ll",
      .rows = {
          {"Storage",
           fmt::format("the \"{}\" tier: {} read and {} write, through {} switches and {} cables",
                       storage.tier, format(storage.read), format(storage.write),
                       storage.switches(), storage.cables)},
          {"Racks",
           fmt::format("{} for nodes ({} in each) and {} for the rest, each within {}", of_nodes,
                       design.nodes_per_rack, std::ssize(design.floor.racks) - of_nodes,
                       format(design.rack_limit))},
          {"Air", fmt::format("{} CFM at {:.0f} m, where air takes up to {} from a rack",
                              format_number(design.cooling.airflow_cfm), design.altitude / units::m,
                              format(design.cooling.rack_air))},
          {"Liquid", design_liquid(design)}}};
}

Sheet design_max_q_sheet(const PodDesign& design) {
  const MaxQFit& fit = design.max_q;
  return {
      {"Profile", "GPU limit", "Node peak", "Nodes", "Speed of a GPU", "Throughput"},
      "lrrrrr",
      {{"default", format(design.cluster.system.gpu.curve.limit),
        format(design.blueprint.node.peak), std::to_string(fit.nodes_without), "100.0%", "100.0%"},
       {"max-q-training", format(fit.gpu_cap), format(fit.node_peak), std::to_string(fit.nodes),
        format_share(fit.speed), format_share(1 + fit.throughput_gain())}}};
}

}  // namespace

std::string design_headline(const PodDesign& design) {
  const Cluster& cluster = design.cluster;
  const int more = design.max_q.nodes - design.max_q.nodes_without;
  return fmt::format(
      "{} ({} GPUs) in {} racks: {} at peak, and about {} at work. At MAX-Q, the same {} holds {}.",
      counted(cluster.nodes, cluster.system.name + " node"), cluster.gpus(),
      design.floor.racks.size(), format(design.inventory.peak()), format(design.typical_power()),
      format(design.max_q.within), more > 0 ? counted(more, "more node") : "no more nodes");
}

std::vector<DesignTopic> design_topics(const PodDesign& design) {
  return {{"Compute fabric", design_fabric_sheet(design)},
          {"Its cables and optics, by reach", design_cable_sheet(design)},
          {"Equipment and power", design_equipment_sheet(design)},
          {"Storage, racks and cooling", design_room_sheet(design)},
          {"MAX-Q within " + format(design.max_q.within), design_max_q_sheet(design)}};
}

std::vector<std::string> design_notes(const PodDesign& design) {
  const FatTree& tree = design.inventory.tree;
  std::vector<std::string> notes{
      "Peaks are ratings. Typical power, cable lengths and MAX-Q are estimates, and the effect of "
      "altitude is air-density physics, not a derating by NVIDIA."};
  if (design.max_q.nodes % design.cluster.system.nodes_per_unit == 0) {
    notes.emplace_back(
        "MAX-Q stops at a whole unit: one more node would need another unit's switches.");
  }
  if (design.cluster.system.gpu.curve_extrapolated)
    notes.emplace_back(
        "This GPU's power-speed curve is extrapolated: no sweep of it was measured.");
  if (tree.ufm_links == 0) {
    notes.push_back(fmt::format(
        "The nodes take every leaf port. NVIDIA frees four for UFM by leaving one node out: {}:{}.",
        design.cluster.system.name, tree.nodes - 1));
  }
  if (design.blueprint.built_like) {
    notes.push_back(fmt::format("The node's height, and its rating's margin, are those of {}.",
                                *design.blueprint.built_like));
  }
  return notes;
}

std::string design_text(const PodDesign& design, const std::vector<std::string>& written) {
  std::string text = wrapped(design_headline(design));
  for (const DesignTopic& topic : design_topics(design))
    text += fmt::format("\n{}\n{}", topic.title, to_text(topic.sheet));
  text += '\n';
  for (const std::string& note : design_notes(design)) text += wrapped(note, "- ", "  ");
  if (written.empty())
    return text + "\nAdd --output DIR for the cable list, topology.conf, drawings and more.\n";
  return text + '\n' + wrapped("Wrote " + printable(join(written, ", ")) + '.', "", "  ");
}

}  // namespace joulepod
