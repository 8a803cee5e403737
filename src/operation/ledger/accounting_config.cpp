#include "operation/ledger/accounting_config.hpp"

#include "base/formats/host_list.hpp"
#include "inputs/site/site_settings.hpp"

namespace joulepod {
namespace {

void read_node_systems(const TomlTable& table, const std::string& list, HardwareMap& map) {
  const OptionalSetting system = setting_in(table, list);
  const auto names = expand_hosts(list);
  if (!names) table.fail(list, names.error().message);
  if (!names || !system) return;
  for (const std::string& name : *names) {
    const Setting& first = map.nodes.try_emplace(name, *system).first->second;
    if (first.text == system->text) continue;
    return table.fail(list, fmt::format("{} is a {} already, by {}; name each node once",
                                        quote(name), printable(first.text), first.place));
  }
}

HardwareMap read_hardware_map(const TomlTable& accounting) {
  HardwareMap map;
  const TomlTable nodes = accounting.table("nodes");
  for (const std::string& list : nodes.keys()) read_node_systems(nodes, list, map);
  const TomlTable partitions = accounting.table("partitions");
  for (const std::string& name : partitions.keys()) {
    if (const auto system = setting_in(partitions, name)) map.partitions[name] = *system;
  }
  return map;
}

SiteFile read_site_section(const TomlTable& top) {
  SiteSettings settings;
  CoolingPlant plant;
  return read_site_table(top.table("site"), settings, plant);
}

}  // namespace

OptionalSetting HardwareMap::system_of(const std::string& node,
                                       const std::string& partition) const {
  if (nodes.contains(node)) return nodes.at(node);
  if (partitions.contains(partition)) return partitions.at(partition);
  return std::nullopt;
}

Result<Duration> parse_retention(std::string_view text) {
  return duration_in(units::day, 36'525 * units::day)(text);
}

Duration grid_step_in(ConfigFile file) {
  const SiteFile site = read_site_section(file.top_with(Section::site));
  return site.grid_provider ? value_step(site.grid_provider->service) : units::h;
}

AccountingConfig read_accounting_config(ConfigFile& file) {
  const TomlTable top = file.top_with(Section::site);
  AccountingConfig config{.has_site = top.has("site")};
  // The site itself is loaded when a report needs it. This only finds its mistakes early.
  read_site_section(top);
  config.timezone = setting_in(top.table("site"), "timezone");

  const TomlTable table = file.table(Section::accounting);
  config.cluster = table.get("cluster", parse_text);
  config.hardware = read_hardware_map(table);
  config.meters = read_polled_meters(table.table("meters"));
  config.embodied_per_gpu = table.get("embodied_per_gpu", parse_mass);
  table.update("lifetime", duration_in(units::day, 36525 * units::day), config.lifetime);
  const Contracts contracts{
      table.get("contracted_share", share_in(0, 1)).value_or(0),
      table.get("contracted_intensity", parse_intensity).value_or(Intensity{}),
      table.get("residual_intensity", parse_intensity)};
  if (table.has("contracted_intensity")) table.require("contracted_share");
  if (table.has("contracted_share") || contracts.residual) config.contracts = contracts;
  return config;
}

}  // namespace joulepod
