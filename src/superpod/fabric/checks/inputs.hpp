#pragma once

#include <optional>
#include <vector>

#include "superpod/fabric/checks/check.hpp"
#include "superpod/fabric/dumps/ibstat.hpp"
#include "superpod/fabric/dumps/opensm_log.hpp"

namespace joulepod {

/// What the files of a check hold.
struct CheckInputs {
  std::vector<CheckedFile> files;
  std::optional<Dump> dump;
  std::optional<FabricGraph> cables;
  std::vector<HostStatus> hosts;
  std::optional<Routing> routing;
  std::vector<TextFile> benchmarks;
};

Result<CheckInputs> read_check_inputs(const CheckRequest& request, Warnings& warnings);

}  // namespace joulepod
