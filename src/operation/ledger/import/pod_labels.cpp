#include "operation/ledger/import/pod_labels.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

std::string label_of(const JsonInput& labels, std::string_view key) {
  return json_text(member(labels, key));
}

/// A namespace is a label of RFC 1123, and a pod's name is several, with dots between them.
bool is_dns_name(std::string_view name, std::size_t longest) {
  return !name.empty() && name.size() <= longest &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string::npos;
}

std::string pod_job_id(const std::string& name_space, const std::string& pod) {
  const bool is_valid =
      is_dns_name(name_space, 63) && !contains(name_space, ".") && is_dns_name(pod, 253);
  return is_valid ? name_space + '.' + pod : "";
}

}  // namespace

PodLabels::PodLabels(const JsonInput& results) {
  for (const JsonInput& result : results) {
    const JsonInput& labels = member(result, "metric");
    if (!label_of(labels, "exported_pod").empty()) exporters_.insert(label_of(labels, "pod"));
  }
}

bool PodLabels::names_exporter(const JsonInput& labels) const {
  const std::string pod = label_of(labels, "pod");
  // A DaemonSet's pod has its name, a dash and five characters, and charts name its Service alike.
  const std::string service = label_of(labels, "service");
  const bool is_of_service = pod.size() == service.size() + 6 && pod.starts_with(service + '-');
  return exporters_.contains(pod) || is_of_service || contains(pod, "dcgm-exporter") ||
         contains(label_of(labels, "container"), "dcgm-exporter");
}

std::string PodLabels::job_id(const JsonInput& labels) const {
  const auto label = [&](std::string_view key) { return label_of(labels, key); };
  if (!label("exported_pod").empty()) {
    // Only a label that the target has too is renamed.
    const std::string renamed = label("exported_namespace");
    return pod_job_id(renamed.empty() ? label("namespace") : renamed, label("exported_pod"));
  }
  // Those of dcgm-exporter 1, and of --use-old-namespace.
  if (!label("pod_name").empty() && !contains(label("pod_name"), "dcgm-exporter"))
    return pod_job_id(label("pod_namespace"), label("pod_name"));
  return names_exporter(labels) ? "" : pod_job_id(label("namespace"), label("pod"));
}

}  // namespace joulepod
