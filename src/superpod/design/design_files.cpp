#include "superpod/design/design_files.hpp"

#include <toml++/toml.h>

#include <map>
#include <sstream>

#include "base/core/limits.hpp"
#include "base/formats/folder_files.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "superpod/design/views/design_views.hpp"
#include "superpod/fabric/drawing/drawing.hpp"
#include "superpod/fabric/exports/ibsim_net.hpp"
#include "superpod/fabric/exports/topology_conf.hpp"

namespace joulepod {
namespace {

/// The file's tables but for [cluster], such as [system.NAME], each as a document, by line. Their
/// order matters, since one may be `like` an earlier one.
Result<std::map<toml::source_position, toml::table>> hardware_tables(const std::string& path) try {
  std::map<toml::source_position, toml::table> tables;
  const TextFile file = TRY(read_utf8_file(path, limits::settings_file_bytes));
  for (auto&& [kind, section] : toml::parse(file.text)) {
    if (fold(kind) == "cluster" || !section.is_table()) continue;
    section.as_table()->is_inline(false);
    if (!section.is_homogeneous(toml::node_type::table)) {  // [sources]
      tables[section.source().begin] = toml::table{{kind, section}};
      continue;
    }
    for (auto&& [name, entry] : *section.as_table()) {
      entry.as_table()->is_inline(false);
      tables[entry.source().begin] = toml::table{{kind, toml::table{{name, entry}}}};
    }
  }
  return tables;
} catch (const toml::parse_error& error) {
  return bad_input("{}:{}: not valid TOML; correct that line", printable(path),
                   error.source().begin.line);
}

/// It repeats the user's own hardware, so that it needs no other file.
Result<std::string> design_cluster_file(const DesignSettings& settings, const Cluster& cluster) {
  std::ostringstream text;
  text << cluster_file_text(cluster);
  for (const OptionalSetting& source : {settings.catalog, settings.cluster}) {
    if (!source || !file_exists(source->text)) continue;
    for (const auto& [line, table] : TRY(hardware_tables(source->text)))
      text << '\n' << toml::toml_formatter(table, toml::format_flags::none) << '\n';
  }
  return text.str();
}

}  // namespace

Result<std::vector<std::string>> write_design_files(const PodDesign& design,
                                                    const DesignSettings& settings,
                                                    const std::string& folder, Warnings& warnings) {
  const std::string cluster = TRY(design_cluster_file(settings, design.cluster));
  const TopologyConf topology = TRY(topology_conf(design.graph, warnings));
  return write_into_folder(folder,
                           {{"cluster.toml", cluster},
                            {"cables.csv", cable_list_csv(design.graph, design.cabling.routes)},
                            {"topology.conf", topology.tree},
                            {"topology-block.conf", topology.blocks},
                            {"fabric.svg", fabric_svg(design.graph)},
                            {"racks.svg", racks_svg(design)},
                            {"design.html", design_html(design, warnings)},
                            {"fabric.net", ibsim_net(design.graph, warnings)}});
}

}  // namespace joulepod
