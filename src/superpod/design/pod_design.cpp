#include "superpod/design/pod_design.hpp"

#include "base/formats/human.hpp"
#include "model/hardware/profile.hpp"
#include "model/site/air.hpp"
#include "superpod/design/compute_fabric.hpp"

namespace joulepod {
namespace {

/// Ratings are rounded, so a rack of 120 kW takes 18 trays of 6 666.67 W.
int whole_times(Power limit, Power each) {
  return static_cast<int>(std::min(limit / each * (1 + 1e-5), 1e6));
}

Result<int> nodes_in_a_rack(const Blueprint& blueprint, Power limit) {
  const int powered = whole_times(limit, blueprint.node.peak);
  const int least = blueprint.rack_scale() ? blueprint.nodes_per_rack : 1;
  if (powered < least) {
    return bad_input("--rack-power: one {} {} draws up to {}; allow at least that",
                     blueprint.system.name, blueprint.rack_scale() ? "rack" : "node",
                     format(least * blueprint.node.peak));
  }
  if (blueprint.rack_scale()) return least;
  return std::min({powered, blueprint.floor.most_nodes_per_rack,
                   blueprint.floor.rack_height / blueprint.node.height});
}

Result<int> nodes_wanted(const DesignRequest& request, const Blueprint& blueprint,
                         const PodChoices& choices, Warnings& warnings) {
  if (request.nodes || !request.power_limit) return request.nodes.value_or(1);
  const Power least = TRY(inventory_for(blueprint, choices, 1)).peak();
  const int nodes = most_nodes_within(blueprint, choices, *request.power_limit);
  if (nodes == 0) {
    return bad_input(
        "--power: one {} node with its switches, storage and management needs {}; "
        "allow at least that",
        blueprint.system.name, format(least));
  }
  const auto larger = inventory_for(blueprint, choices, nodes + 1);
  if (!larger || larger->peak() <= *request.power_limit) {
    warnings.push_back(
        fmt::format("the pod stops at {} nodes, the most that one fabric can have, "
                    "before the power runs out",
                    nodes));
  }
  return nodes;
}

Result<void> apply_request(const DesignRequest& request, Blueprint& blueprint) {
  if (!request.copper) {
    std::erase_if(blueprint.reaches, [](const Reach& reach) { return !is_optical(reach.medium); });
  }
  blueprint.floor.rack_air = request.rack_air.value_or(blueprint.floor.rack_air);
  if (request.adapters.empty()) return {};
  if (request.adapters.size() != blueprint.adapters.size()) {
    return bad_input("--adapters: {} has {} rails, but {} adapters are named; name one for each",
                     blueprint.system.name, blueprint.adapters.size(), request.adapters.size());
  }
  blueprint.adapters = request.adapters;
  return {};
}

/// Fans move a volume of air, and the heat that it carries goes with its density.
PodCooling size_cooling(const PodDesign& design) {
  const Blueprint& blueprint = design.blueprint;
  const double own_liquid = blueprint.system.liquid_fraction;
  const int rack_nodes = std::min(design.nodes_per_rack, design.cluster.nodes);
  PodCooling cooling{.density_ratio = pressure_at(design.altitude) / pressure_at({})};
  cooling.rack_air = cooling.density_ratio * blueprint.floor.rack_air;
  cooling.liquid_fraction =
      std::max(own_liquid, 1 - cooling.rack_air / (rack_nodes * blueprint.node.peak));
  cooling.nodes_per_rack_without_more_liquid =
      std::min(rack_nodes, whole_times(cooling.rack_air, (1 - own_liquid) * blueprint.node.peak));
  const Power in_air = design.inventory.peak(cooling.liquid_fraction * blueprint.node.peak);
  cooling.airflow_cfm =
      in_air / units::kW * blueprint.floor.airflow_cfm_per_kw / cooling.density_ratio;
  return cooling;
}

/// The GPUs enforce the cap, so what it saves can be subtracted from each node's rating.
MaxQFit fit_max_q(const PodDesign& design, const PodChoices& choices) {
  const Blueprint& blueprint = design.blueprint;
  const PowerCurve& curve = blueprint.system.gpu.curve;
  const Throttle throttle = throttle_for(Profile::max_q_training, curve);
  const Power cap = throttle.cap.value_or(curve.limit);
  const Power saving = blueprint.system.gpus_per_node * (curve.limit - cap);
  const Power within = design.power_limit.value_or(design.inventory.peak());
  return {.within = within,
          .gpu_cap = cap,
          .node_peak = blueprint.node.peak - saving,
          .speed = curve.operate(Work::compute_bound, throttle).speed,
          .nodes_without = most_nodes_within(blueprint, choices, within),
          .nodes = most_nodes_within(blueprint, choices, within, saving)};
}

Result<void> check_power_limit(const PodDesign& design, const PodChoices& choices) {
  if (!design.power_limit || design.inventory.peak() <= *design.power_limit) return {};
  return bad_input("--power: {} draws up to {}; {} holds {} nodes, so leave the node count out",
                   design.cluster.name, format(design.inventory.peak()), format(design.power_limit),
                   most_nodes_within(design.blueprint, choices, *design.power_limit));
}

}  // namespace

Power PodDesign::optics_power() const {
  return 2 * cabling.optical_links * cluster.system.fabric_switch.optics_power +
         2 * inventory.storage.cables * blueprint.storage.optics_power;
}

Power PodDesign::typical_power() const {
  Power total = optics_power();
  for (const Equipment& each : inventory.equipment) total += each.count * each.part.typical;
  return total;
}

Bandwidth PodDesign::bisection() const {
  const FatTree& tree = inventory.tree;
  const int half = tree.nodes / 2;
  // Within one cell, no traffic needs an uplink.
  const double links_per_rail = tree.nodes <= tree.nodes_per_cell
                                    ? half
                                    : std::min<double>(half, tree.cells * tree.leaf_uplinks / 2.0);
  return links_per_rail * tree.rails * cluster.system.nic;
}

Result<PodDesign> design_pod(const DesignRequest& request, Warnings& warnings) {
  PodDesign design;
  design.blueprint = TRY(blueprint_for(request.system));
  const Blueprint& blueprint = design.blueprint;
  TRY(apply_request(request, design.blueprint));
  design.power_limit = request.power_limit;
  design.altitude = request.altitude;
  design.rack_limit = request.rack_limit.value_or(blueprint.nodes_per_rack * blueprint.node.peak);
  design.nodes_per_rack = TRY(nodes_in_a_rack(blueprint, design.rack_limit));
  const StorageTier tier =
      TRY(located("--storage", find_named(blueprint.storage.tiers, request.storage_tier, "tier")));
  const PodChoices choices{request.oversubscription, tier, design.nodes_per_rack};

  const int nodes = TRY(nodes_wanted(request, blueprint, choices, warnings));
  design.inventory = TRY(inventory_for(blueprint, choices, nodes));
  design.cluster = {.name = fmt::format("{}:{}", request.system.name, nodes),
                    .system = request.system,
                    .nodes = nodes,
                    .oversubscription = request.oversubscription,
                    .storage_write = design.inventory.storage.write};
  TRY(check_power_limit(design, choices));
  design.hosts = request.hosts.empty() ? numbered_hosts(nodes) : request.hosts;
  if (std::ssize(design.hosts) < nodes) {
    return bad_input("--hosts: it names {} hosts, but the pod has {} nodes; name them all",
                     design.hosts.size(), nodes);
  }
  design.hosts.resize(nodes);

  design.cooling = size_cooling(design);
  design.max_q = fit_max_q(design, choices);
  design.graph = wire_fat_tree(design.inventory.tree, blueprint, design.hosts);
  // Switches and servers are cooled by air alone.
  design.floor = plan_floor(blueprint, design.inventory, design.nodes_per_rack,
                            std::min(design.rack_limit, design.cooling.rack_air));
  design.cabling =
      lay_cables(blueprint, design.inventory.tree, design.graph, design.floor, warnings);
  return design;
}

}  // namespace joulepod
