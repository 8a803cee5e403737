#pragma once

#include <optional>
#include <vector>

#include "superpod/fabric/checks/check.hpp"
#include "superpod/fabric/dumps/adapter_status.hpp"
#include "superpod/fabric/dumps/dump.hpp"
#include "superpod/fabric/dumps/opensm_log.hpp"

namespace joulepod {

/// The files of a check, each told by its content and read.
struct CheckInputs {
  std::vector<CheckedFile> files;
  std::optional<Dump> dump;
  std::optional<FabricGraph> cables;
  std::vector<HostStatus> hosts;
  Routing routing;
  std::vector<TextFile> benchmarks;
};

Result<CheckInputs> read_check_inputs(const CheckRequest& request, Warnings& warnings);

}  // namespace joulepod
