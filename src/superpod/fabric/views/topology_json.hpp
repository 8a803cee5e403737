#pragma once

#include "base/formats/json.hpp"
#include "superpod/fabric/exports/topology_files.hpp"

namespace joulepod {

Json topology_json(const TopologyFiles& files, const CheckReport& report, const Warnings& warnings);

}  // namespace joulepod
