#pragma once

#include "operation/schedulers/kubernetes/api.hpp"

namespace joulepod {

/// The node that a service-account token is bound to, if the API server vouches for the token and
/// it is of the config's `agent_account`. Every pod's token names its node, so no other will do.
Result<std::string> node_of_agent_token(const KubernetesConfig& config, KubernetesApi& api,
                                        const std::string& token);

}  // namespace joulepod
