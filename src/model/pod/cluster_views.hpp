#pragma once

#include "base/formats/json.hpp"
#include "model/pod/cluster.hpp"

namespace joulepod {

/// Its keys are part of the public interface.
Json cluster_json(const Cluster& cluster);

}  // namespace joulepod
