#pragma once

#include <string>
#include <vector>

#include "model/hardware/catalog.hpp"

namespace joulepod {

/// What ibnetdiscover would print of the pod's designed fabric with three faults: a narrow link, a
/// host with two rails swapped, and a leaf that lacks two uplinks. It needs three scalable units.
Result<std::string> simulated_fabric_dump(const SystemSpec& system,
                                          const std::vector<std::string>& hosts);

}  // namespace joulepod
