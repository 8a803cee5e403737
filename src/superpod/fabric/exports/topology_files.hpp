#pragma once

#include <optional>
#include <string>

#include "superpod/fabric/checks/check.hpp"
#include "superpod/fabric/exports/topology_conf.hpp"

namespace joulepod {

/// What `pod topology` makes of a dump.
struct TopologyFiles {
  TopologyConf slurm;
  /// Empty if it is not asked for, or the dump does not show what the hosts are.
  std::optional<std::string> cluster;
};

Result<TopologyFiles> topology_files(const CheckRequest& request, const CheckReport& report,
                                     bool with_cluster, Warnings& warnings);

/// Writes them in `folder`, which it creates. Returns the message for the user.
Result<std::string> write_topology_files(const TopologyFiles& files, const std::string& folder);

}  // namespace joulepod
