#pragma once

#include "apps/server/cluster_service.hpp"

namespace joulepod {

/// What the power-speed curve expects of `nodes`, with the jobs that they have now, once the
/// settings are `next`.
Json preview_of(const ClusterService& service, const std::vector<std::string>& nodes,
                const ClusterSettings& next);

}  // namespace joulepod
