#include "operation/schedulers/kubernetes/token_review.hpp"

namespace joulepod {

Result<std::string> node_of_agent_token(const KubernetesConfig& config, KubernetesApi& api,
                                        const std::string& token) {
  if (!config.enabled || !config.agent_account) {
    return failure(
        "this server takes no service-account tokens; set enabled and agent_account in its "
        "config's [kubernetes]");
  }
  const JsonInput review = TRY(
      api.create("/apis/authentication.k8s.io/v1/tokenreviews", {{"spec", {{"token", token}}}}));
  const JsonInput& status = member(review, "status");
  if (member(status, "authenticated") != true)
    return failure("the API server does not accept the service-account token");
  const std::string account = fmt::format(
      "system:serviceaccount:{}:{}", config.agent_account->name_space, config.agent_account->name);
  if (text_at(status, {"user", "username"}) != account)
    return failure("the token is not of the agents' service account");
  const JsonInput& nodes =
      value_at(status, {"user", "extra", "authentication.kubernetes.io/node-name"});
  if (!nodes.is_array() || nodes.size() != 1)
    return failure("the token names no node; it must be a pod's, on Kubernetes 1.30 or later");
  return json_text(nodes.front());
}

}  // namespace joulepod
