#include "superpod/design/blueprint.hpp"

#include "base/formats/values.hpp"

namespace joulepod {
namespace {

Result<int> parse_size(std::string_view text) { return integer_in(1, 4096)(text); }

Result<Length> parse_metres(std::string_view text) {
  return TRY(number_in(0.1, 1e4)(text)) * units::m;
}

FloorRules read_floor(const TomlTable& table) {
  FloorRules floor{.rack_height = table.need("rack_height", parse_size),
                   .most_nodes_per_rack = table.need("most_nodes_per_rack", parse_size),
                   .pdus_per_rack = table.need("pdus_per_rack", parse_size),
                   .airflow_cfm_per_kw = table.need("airflow_cfm_per_kw", number_in(1, 1000)),
                   .rack_air = table.need("rack_air", parse_power),
                   .rack_width = table.need("rack_width_m", parse_metres),
                   .row_pitch = table.need("row_pitch_m", parse_metres),
                   .cross_aisle = table.need("cross_aisle_m", parse_metres),
                   .within_racks = table.need("within_racks_m", parse_metres),
                   .to_tray = table.need("to_tray_m", parse_metres)};
  for (const std::string& length : table.list("cable_lengths_m"))
    floor.cable_lengths.push_back(parse_metres(length).value_or(Length{}));
  return floor;
}

RackPart read_part(const TomlTable& file, const std::string& name) {
  const TomlTable table = file.table("device").table(name);
  return {.model = table.get("model", parse_text).value_or(name),
          .peak = table.need("peak", parse_power),
          .typical = table.need("typical", parse_power),
          .height = table.need("height", parse_size),
          .ports = table.get("ports", parse_size).value_or(0)};
}

RackPart switch_part(const TomlTable& file, const SwitchSpec& spec) {
  const TomlTable table = file.table("switch").table(spec.name);
  const Power with_optics = spec.power + spec.ports * spec.optics_power;
  return {.model = spec.name,
          .peak = table.get("peak", parse_power).value_or(with_optics),
          .typical = spec.power,
          .height = table.get("height", parse_size).value_or(1),
          .ports = spec.ports};
}

std::vector<Reach> read_reaches(const TomlTable& table) {
  std::vector<Reach> reaches;
  for (const auto& [name, medium] : medium_names) {
    if (const auto longest = table.get(name, parse_metres)) reaches.push_back({medium, *longest});
  }
  return reaches;
}

Result<StorageRules> read_storage(const TomlTable& file, const std::string& switch_name,
                                  const Catalog& catalog) {
  const bool infiniband = switch_name != "ethernet";
  const SwitchSpec spec =
      TRY(find_named(catalog.switches, infiniband ? switch_name : "qm9700", "switch"));
  const TomlTable table = file.table("storage");
  StorageRules storage{
      .node_links = table.need("node_links", parse_size),
      .oversubscription = table.need("oversubscription", number_in(1, 8)),
      .spine_fill = table.need("spine_fill", share_in(0.1, 1)),
      .appliance_read = table.need("appliance_read", parse_bandwidth),
      .appliance_write = table.need("appliance_write", parse_bandwidth),
      .appliance_links = table.need("appliance_links", parse_size),
      .appliance = read_part(file, "storage"),
      .fabric_switch = infiniband ? switch_part(file, spec) : read_part(file, "ethernet_storage"),
      .optics_power = spec.optics_power,
      .infiniband = infiniband};
  for (const std::string& name : table.table("tier").keys()) {
    const TomlTable tier = table.table("tier").table(name);
    storage.tiers.push_back({.name = name,
                             .node_read = tier.need("node_read", parse_bandwidth),
                             .node_write = tier.need("node_write", parse_bandwidth),
                             .unit_read = tier.need("unit_read", parse_bandwidth),
                             .unit_write = tier.need("unit_write", parse_bandwidth)});
  }
  return storage;
}

ManagementRules read_management(const TomlTable& file) {
  const TomlTable table = file.table("management");
  return {.servers = table.need("servers", parse_size),
          .ufm_appliances = table.need("ufm_appliances", parse_size),
          .ufm_links = table.need("ufm_links", parse_size),
          .in_band_links = table.need("in_band_links", parse_size),
          .server = read_part(file, "server"),
          .ufm = read_part(file, "ufm"),
          .in_band = read_part(file, "in_band"),
          .out_of_band = read_part(file, "out_of_band")};
}

/// The system of design.toml with the same kind of NVLink domain, and if possible the same
/// generation.
Result<SystemSpec> closest_described(const SystemSpec& system, const TomlTable& file,
                                     const Catalog& catalog) {
  const auto likeness = [&](const SystemSpec& other) {
    return std::pair(is_rack_scale(other) == is_rack_scale(system),
                     other.gpu.generation == system.gpu.generation);
  };
  std::vector<SystemSpec> described;
  for (const std::string& name : file.table("system").keys())
    described.push_back(TRY(find_named(catalog.systems, name, "system")));
  return *std::ranges::max_element(described, {}, likeness);
}

/// A node's rating is its host and GPUs at full power, plus the margin that `model` has above its
/// own.
RackPart node_part(const SystemSpec& system, const SystemSpec& model, const TomlTable& table) {
  const auto full_power = [](const SystemSpec& s) {
    return s.host_power + s.gpus_per_node * s.gpu.curve.limit;
  };
  const Power margin = std::max(table.need("peak", parse_power) - full_power(model), Power{});
  return {.model = system.name,
          .peak = full_power(system) + margin,
          .typical = system.host_power + system.gpus_per_node * usual_job_power(system.gpu.curve),
          .height = table.need("height", parse_size)};
}

}  // namespace

Result<Blueprint> blueprint_for(const SystemSpec& system) {
  const TomlTable file = TRY(TomlTable::built_in("design.toml"));
  const Catalog catalog = TRY(load_catalog());
  const SystemSpec model = TRY(closest_described(system, file, catalog));
  const TomlTable table = file.table("system").table(model.name);
  const bool known_switch = file.table("switch").has(system.fabric_switch.name);
  const TomlTable cabling =
      file.table("switch").table((known_switch ? system : model).fabric_switch.name);
  StorageRules storage =
      TRY(read_storage(file, table.get("storage_switch", parse_text).value_or("qm9700"), catalog));

  Blueprint blueprint{
      .system = system,
      .node = node_part(system, model, table),
      .fabric_switch = switch_part(file, system.fabric_switch),
      .nodes_per_rack = table.need("nodes_per_rack", parse_size),
      .node_links_per_cage = table.get("links_per_cage", parse_size).value_or(1),
      .switch_links_per_cage = cabling.get("links_per_cage", parse_size).value_or(1),
      .adapters = table.list("adapters"),
      .section_units = table.get("section_units", parse_size),
      .reaches = read_reaches(cabling.table("reach_m")),
      .floor = read_floor(file.table("floor")),
      .storage = std::move(storage),
      .management = read_management(file)};
  if (!find_named(catalog.systems, system.name, "system")) blueprint.built_like = model.name;
  if (blueprint.rack_scale())
    blueprint.nodes_per_rack = system.gpu.nvlink_domain / system.gpus_per_node;
  if (std::ssize(blueprint.adapters) != system.gpus_per_node) {
    blueprint.adapters.clear();
    for (int rail = 0; rail < system.gpus_per_node; ++rail)
      blueprint.adapters.push_back(fmt::format("mlx5_{}", rail));
  }
  return blueprint;
}

}  // namespace joulepod
