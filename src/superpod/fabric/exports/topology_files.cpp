#include "superpod/fabric/exports/topology_files.hpp"

#include "base/formats/folder_files.hpp"
#include "base/formats/sheet.hpp"
#include "superpod/fabric/checks/as_built.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {

Result<TopologyFiles> topology_files(const CheckRequest& request, const CheckReport& report,
                                     bool with_cluster, Warnings& warnings) {
  if (!report.has_dump()) {
    return bad_input("none of the files is a dump; give the output of ibnetdiscover or iblinkinfo");
  }
  if (const int errors = report.count(Severity::error); errors > 0) {
    warnings.push_back(
        fmt::format("the fabric has {}; `pod check` lists them", counted(errors, "error")));
  }
  TopologyFiles files;
  files.slurm = TRY(topology_conf(report.graph, warnings));
  const std::vector<Device>& devices = report.graph.devices();
  const auto dotted =
      std::ranges::find_if(devices, [](const Device& d) { return contains(d.host, "."); });
  if (dotted != devices.end()) {
    warnings.push_back(
        fmt::format("hosts such as {} are named with their domain; remove it from topology.conf "
                    "unless NodeName in slurm.conf has it too",
                    quote(dotted->host)));
  }
  if (!with_cluster) return files;
  const auto cluster = cluster_as_built(report, request.system, request.catalog, warnings);
  if (cluster) {
    files.cluster = as_built_cluster_file(*cluster, request.catalog);
  } else {
    warnings.push_back("no cluster file: " + cluster.error().message);
  }
  return files;
}

Result<std::string> write_topology_files(const TopologyFiles& files, const std::string& folder) {
  std::vector<TextFile> texts{{"topology.conf", files.slurm.tree},
                              {"topology-block.conf", files.slurm.blocks}};
  if (files.cluster) texts.push_back({"cluster.toml", *files.cluster});
  std::vector<std::string> written = TRY(write_into_folder(folder, texts));
  for (std::string& path : written) path = file_name(path);
  return wrapped(fmt::format("Wrote {} in {}", short_list(written), printable(folder)));
}

}  // namespace joulepod
