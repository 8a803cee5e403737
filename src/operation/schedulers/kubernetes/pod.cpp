#include "operation/schedulers/kubernetes/pod.hpp"

#include "base/core/limits.hpp"

namespace joulepod {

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
  return Pod{.itself = owner_named_by(OwnerKind::pod, pod),
             .owner = owner_of_pod(pod),
             .job_uid = job_uid_of_pod(pod),
             .node = text_at(pod, {"spec", "nodeName"}),
             .annotations = annotations_of_pod(pod),
             .started = time_at(pod, {"status", "startTime"}),
             .has_finished = phase == "Succeeded" || phase == "Failed",
             .restarts_containers =
                 !is_being_deleted && text_at(pod, {"spec", "restartPolicy"}) == "Always"};
}

}  // namespace joulepod
