#pragma once

#include <optional>
#include <string>

#include "superpod/fabric/checks/check.hpp"

namespace joulepod {

/// The cluster that a dump shows, with its links as they are. With no `system`, it takes the
/// catalogue's first that has such rails, and warns of the guess.
Result<Cluster> cluster_as_built(const CheckReport& report, const std::optional<SystemSpec>& system,
                                 const Catalog& catalog, Warnings& warnings);

/// The file from which `plan` reads that cluster.
std::string as_built_cluster_file(Cluster cluster, const Catalog& catalog);

}  // namespace joulepod
