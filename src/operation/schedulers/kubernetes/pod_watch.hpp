#pragma once

#include "operation/node/job_watch.hpp"
#include "operation/schedulers/kubernetes/kubernetes_config.hpp"

namespace joulepod {

/// Watches the node's pods for the agent: through the API server, the kubelet and, where the
/// container runtime has it, NRI.
std::unique_ptr<JobWatch> watch_pods(const KubernetesConfig& config, const std::string& node,
                                     JobWatch::Callbacks callbacks);

}  // namespace joulepod
