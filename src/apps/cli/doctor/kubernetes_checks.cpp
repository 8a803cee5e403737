#include "apps/cli/doctor/kubernetes_checks.hpp"

#include <filesystem>

#include "base/formats/human.hpp"
#include "operation/schedulers/kubernetes/api.hpp"
#include "operation/schedulers/kubernetes/pod_resources.hpp"

namespace joulepod {

void check_kubernetes(const KubernetesConfig& config, const std::string& node, Checkups& checkups) {
  int pods = 0;
  const Result<std::string> listed =
      KubernetesApi(config).list(pods_on_node(node), [&](const JsonInput& /*pod*/) { ++pods; });
  if (listed) {
    checkups.expect("kubernetes", pods > 0,
                    "the API server lists " + counted(pods, "pod") + " here", CheckLevel::warning,
                    "the API server lists no pod on a node " + quote(node),
                    "set [node] name to the name that kubectl get nodes shows");
  } else {
    checkups.add("kubernetes", CheckLevel::error, listed.error().message,
                 "correct url, token_file and ca_file in [kubernetes], and let the account list "
                 "and watch pods");
  }
  const Result<DevicesByPod> allocations = ask_kubelet(config);
  checkups.expect("kubelet", allocations.has_value(), "it says which pods have GPUs",
                  CheckLevel::error, allocations ? "" : allocations.error().message,
                  "run as root, and set [kubernetes] kubelet_dir to the kubelet's --root-dir");
  std::error_code ignored;
  checkups.add("nri", CheckLevel::ok,
               std::filesystem::is_socket(config.nri_socket, ignored)
                   ? "on, so profiles land before containers start"
                   : "off, so pods are seen within 2 s");
}

}  // namespace joulepod
