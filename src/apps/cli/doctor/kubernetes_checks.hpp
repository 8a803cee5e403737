#pragma once

#include "apps/cli/doctor/doctor.hpp"
#include "operation/schedulers/kubernetes/kubernetes_config.hpp"

namespace joulepod {

/// Whether an agent on this node can learn of its pods.
void check_kubernetes(const KubernetesConfig& config, const std::string& node, Checkups& checkups);

}  // namespace joulepod
