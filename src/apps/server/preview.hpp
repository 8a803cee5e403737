#pragma once

#include "apps/server/cluster_service.hpp"

namespace joulepod {

/// What the power-speed curve and the power limits make of `nodes` once the settings are `next`,
/// with the jobs that they have now, and with every GPU busy.
Json preview_of(ClusterService& service, const std::vector<std::string>& nodes,
                const ClusterSettings& next);

}  // namespace joulepod
