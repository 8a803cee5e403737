#include "operation/schedulers/kubernetes/pod.hpp"

#include "base/core/limits.hpp"

namespace joulepod {
namespace {

/// The kubelet reports this more than a second before it changes the pod's phase.
bool have_all_containers_ended(const JsonInput& pod, std::string_view restart_policy) {
  const JsonInput& statuses = value_at(pod, {"status", "containerStatuses"});
  const auto has_ended = [&](const JsonInput& status) {
    const auto exit_code = json_number(value_at(status, {"state", "terminated", "exitCode"}));
    return exit_code &&
           (restart_policy == "Never" || (restart_policy == "OnFailure" && exit_code == 0));
  };
  return !statuses.empty() && std::all_of(statuses.begin(), statuses.end(), has_ended);
}

}  // namespace

int gpus_asked_by(const JsonInput& spec) {
  auto gpus = static_cast<double>(member(spec, "resourceClaims").size());
  for (const char* list : {"containers", "initContainers"}) {
    for (const JsonInput& container : member(spec, list)) {
      for (const auto& limit : value_at(container, {"resources", "limits"}).items()) {
        if (limit.key().starts_with("nvidia.com/")) gpus += json_number(limit.value()).value_or(1);
      }
    }
  }
  return static_cast<int>(std::clamp<double>(gpus, 0, limits::gpus));
}

std::optional<Pod> parse_gpu_pod(const JsonInput& pod) {
  if (gpus_asked_by(member(pod, "spec")) == 0) return std::nullopt;
  const std::string phase = text_at(pod, {"status", "phase"});
  const bool is_being_deleted = member(pod, "metadata").contains("deletionTimestamp");
  const std::string restart_policy =
      is_being_deleted ? "Never" : text_at(pod, {"spec", "restartPolicy"});
  return Pod{.itself = owner_named_by(OwnerKind::pod, pod),
             .owner = owner_of_pod(pod),
             .job_uid = job_uid_of_pod(pod),
             .node = text_at(pod, {"spec", "nodeName"}),
             .annotations = annotations_of_pod(pod),
             .started = time_at(pod, {"status", "startTime"}),
             .has_finished = phase == "Succeeded" || phase == "Failed" ||
                             have_all_containers_ended(pod, restart_policy),
             .restarts_containers = restart_policy == "Always"};
}

}  // namespace joulepod
