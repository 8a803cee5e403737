#include "model/pod/cluster_views.hpp"
#include "superpod/design/views/design_views.hpp"

namespace joulepod {
namespace {

constexpr Bandwidth design_gb_per_s = units::GB / units::s;

Json design_fabric_json(const PodDesign& design) {
  const FatTree& tree = design.inventory.tree;
  Json cables = Json::array();
  for (const auto& [medium, order] : design.cabling.orders) {
    Json lengths = Json::array();
    for (const auto& [length, count] : order.lengths)
      lengths.push_back({{"length_m", length / units::m}, {"count", count}});
    cables.push_back({{"medium", name_in(medium_names, medium)},
                      {"count", order.cables},
                      {"switch_transceivers", order.switch_transceivers},
                      {"host_transceivers", order.host_transceivers},
                      {"lengths", std::move(lengths)}});
  }
  return {{"leaf", tree.leaves()},
          {"spine", tree.spines()},
          {"core", tree.cores},
          {"tiers", tree.tiers()},
          {"rails", tree.rails},
          {"switch", design.blueprint.fabric_switch.model},
          {"link_rate", to_text(design.graph.link(0).rate)},
          {"node_leaf_cables", tree.node_leaf_cables()},
          {"leaf_spine_cables", tree.leaf_spine_cables()},
          {"spine_core_cables", tree.spine_core_cables()},
          {"ufm_links", tree.ufm_links},
          {"bisection_gbyte_s", design.bisection() / design_gb_per_s},
          {"cables", std::move(cables)}};
}

Json design_storage_json(const PodDesign& design) {
  const StorageFabric& storage = design.inventory.storage;
  return {{"tier", storage.tier},
          {"read_gbyte_s", storage.read / design_gb_per_s},
          {"write_gbyte_s", storage.write / design_gb_per_s},
          {"node_read_gbyte_s", storage.node_read / design_gb_per_s},
          {"node_write_gbyte_s", storage.node_write / design_gb_per_s},
          {"switch", design.blueprint.storage.fabric_switch.model},
          {"leaf", storage.node_leaves + storage.appliance_leaves},
          {"spine", storage.spines},
          {"core", storage.cores},
          {"cables", storage.cables},
          {"appliances", storage.appliances}};
}

Json design_management_json(const Inventory& inventory) {
  const Management& management = inventory.management;
  return {{"servers", management.servers},
          {"ufm_appliances", management.ufm_appliances},
          {"in_band_switches", inventory.tree.units * management.in_band_per_unit},
          {"out_of_band_switches", inventory.tree.units * management.out_of_band_per_unit}};
}

Json design_racks_json(const PodDesign& design) {
  const std::vector<PodRack>& racks = design.floor.racks;
  return {{"total", racks.size()},
          {"for_nodes", design.floor.racks_of_nodes()},
          {"nodes_per_rack", design.nodes_per_rack},
          {"limit_kw", design.rack_limit / units::kW},
          {"highest_peak_kw", std::ranges::max(racks, {}, &PodRack::peak).peak / units::kW}};
}

Json design_power_json(const PodDesign& design) {
  Json equipment = Json::array();
  for (const Equipment& each : design.inventory.equipment) {
    equipment.push_back({{"name", name_in(rack_role_names, each.role)},
                         {"model", each.part.model},
                         {"count", each.count},
                         {"typical_kw", each.count * each.part.typical / units::kW},
                         {"peak_kw", each.count * each.part.peak / units::kW}});
  }
  return {{"peak_it_kw", design.inventory.peak() / units::kW},
          {"typical_it_kw", design.typical_power() / units::kW},
          {"limit_kw", or_null(design.power_limit, units::kW)},
          {"optics_kw", design.optics_power() / units::kW},
          {"equipment", std::move(equipment)}};
}

Json design_cooling_json(const PodDesign& design) {
  const PodCooling& cooling = design.cooling;
  return {{"altitude_m", design.altitude / units::m},
          {"air_density_ratio", cooling.density_ratio},
          {"rack_air_kw", cooling.rack_air / units::kW},
          {"airflow_cfm", cooling.airflow_cfm},
          {"liquid_fraction", cooling.liquid_fraction}};
}

Json design_max_q_json(const PodDesign& design) {
  const MaxQFit& fit = design.max_q;
  return {{"within_kw", fit.within / units::kW},
          {"gpu_cap_w", fit.gpu_cap / units::W},
          {"node_peak_kw", fit.node_peak / units::kW},
          {"nodes", fit.nodes},
          {"extra_nodes", fit.nodes - fit.nodes_without},
          {"gpu_speed", fit.speed},
          {"throughput_gain", fit.throughput_gain()},
          {"curve_extrapolated", design.cluster.system.gpu.curve_extrapolated}};
}

}  // namespace

std::string design_json(const PodDesign& design, const std::vector<std::string>& written,
                        const Warnings& warnings) {
  const Cluster& cluster = design.cluster;
  const GpuSpec& gpu = cluster.system.gpu;
  const FlopRate per_gpu_peta = 1000 * units::TFLOP_per_s / cluster.gpus();
  return to_text(Json{{"evidence", "estimated"},
                      {"cluster", cluster_json(cluster)},
                      {"nodes", cluster.nodes},
                      {"gpus", cluster.gpus()},
                      {"scalable_units", design.inventory.tree.units},
                      {"compute_fabric", design_fabric_json(design)},
                      {"storage_fabric", design_storage_json(design)},
                      {"management", design_management_json(design.inventory)},
                      {"racks", design_racks_json(design)},
                      {"power", design_power_json(design)},
                      {"cooling", design_cooling_json(design)},
                      {"peak_pflop_s",
                       {{"bf16", gpu.bf16 / per_gpu_peta},
                        {"fp8", or_null(gpu.fp8, per_gpu_peta)},
                        {"fp4", or_null(gpu.fp4, per_gpu_peta)}}},
                      {"max_q", design_max_q_json(design)},
                      {"files", written},
                      {"notes", design_notes(design)},
                      {"warnings", warnings}});
}

}  // namespace joulepod
