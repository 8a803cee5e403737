#include "operation/schedulers/kubernetes/kubernetes_config.hpp"

#include "base/os/http_client.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

constexpr const char* pods_ca_file = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";

Result<ObjectName> parse_object_name(std::string_view text) {
  const std::vector<std::string_view> parts = split(trim(text), '/');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
    return bad_input("write it as NAMESPACE/NAME, not {}", quote(text));
  return ObjectName{std::string(parts[0]), std::string(parts[1])};
}

/// Empty outside a pod.
std::string url_for_pods() {
  const std::string host = environment("KUBERNETES_SERVICE_HOST").value_or("");
  if (host.empty()) return "";
  return fmt::format("https://{}:{}", contains(host, ":") ? '[' + host + ']' : host,
                     environment("KUBERNETES_SERVICE_PORT").value_or("443"));
}

}  // namespace

KubernetesConfig read_kubernetes_config(ConfigFile& file, const ProfileBook& profiles) {
  const TomlTable table = file.table(Section::kubernetes);
  KubernetesConfig config{.url = url_for_pods()};
  table.update("enabled", parse_bool, config.enabled);
  table.update("url", parse_safe_url, config.url);
  table.update("token_file", path_in(table), config.token_file);
  config.ca_file = table.get("ca_file", path_in(table));
  table.update("cluster", parse_text, config.cluster);
  table.update("kubelet_dir", path_in(table), config.kubelet_dir);
  table.update("nri_socket", path_in(table), config.nri_socket);
  if (table.has("allowed_namespaces")) config.allowed_namespaces = table.list("allowed_namespaces");
  config.namespace_defaults = read_default_profiles(table.table("namespace_defaults"), profiles);
  config.daemon_set = table.get("daemon_set", parse_object_name);
  config.agent_account = table.get("agent_account", parse_object_name);
  if (!config.enabled) return config;

  if (config.url.empty())
    table.fail("enabled", "this is no pod, so give the API server's url and a token_file");
  if (!config.ca_file && file_exists(pods_ca_file)) config.ca_file = pods_ca_file;
  return config;
}

}  // namespace joulepod
