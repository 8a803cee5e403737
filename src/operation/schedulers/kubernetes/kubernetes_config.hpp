#pragma once

#include <map>

#include "operation/node/node_config.hpp"

namespace joulepod {

/// Names an object of one kind.
struct ObjectName {
  std::string name_space;
  std::string name;

  auto operator<=>(const ObjectName&) const = default;
};

/// The config's [kubernetes]. The defaults are a pod's own.
struct KubernetesConfig {
  bool enabled = false;
  std::string url;
  std::string token_file = "/var/run/secrets/kubernetes.io/serviceaccount/token";
  std::optional<std::string> ca_file;
  /// What the ledger calls the cluster.
  std::string cluster = "kubernetes";

  // The agent's.
  std::string kubelet_dir = "/var/lib/kubelet";
  std::string nri_socket = "/var/run/nri/nri.sock";
  std::vector<std::string> allowed_namespaces{"*"};
  std::map<std::string, ProfileName> namespace_defaults;
  std::optional<ObjectName> daemon_set;

  /// The server's: the service account whose tokens prove an agent's node.
  std::optional<ObjectName> agent_account;
};

KubernetesConfig read_kubernetes_config(ConfigFile& file, const ProfileBook& profiles);

}  // namespace joulepod
