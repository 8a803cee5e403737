#include "base/formats/folder_files.hpp"
#include "superpod/design/views/design_views.hpp"
#include "superpod/fabric/drawing/drawing.hpp"
#include "superpod/fabric/dumps/ibsim_net.hpp"
#include "superpod/fabric/views/topology_conf.hpp"

namespace joulepod {

Result<std::vector<std::string>> write_design_files(const PodDesign& design,
                                                    const std::string& cluster_file,
                                                    const std::string& folder, Warnings& warnings) {
  const TopologyConf topology = TRY(topology_conf(design.graph, warnings));
  return write_into_folder(folder,
                           {{"cluster.toml", cluster_file},
                            {"cables.csv", cable_list_csv(design.graph, design.cabling.runs)},
                            {"topology.conf", topology.tree},
                            {"topology-block.conf", topology.blocks},
                            {"fabric.svg", fabric_svg(design.graph)},
                            {"racks.svg", racks_svg(design)},
                            {"design.html", design_html(design, warnings)},
                            {"fabric.net", ibsim_net(design.graph, warnings)}});
}

}  // namespace joulepod
