#pragma once

#include "operation/schedulers/kubernetes/annotations.hpp"
#include "operation/schedulers/kubernetes/owner.hpp"

namespace joulepod {

/// What the API server says of a pod that asks for GPUs.
struct Pod {
  Owner itself;
  Owner owner;
  std::string job_uid;
  /// Empty until it is scheduled.
  std::string node;
  PowerAnnotations annotations;
  /// When the kubelet took it on.
  std::optional<Instant> started;
  bool has_finished = false;
  /// A container that stops is started again, so the pod keeps its GPUs meanwhile.
  bool restarts_containers = false;

  bool operator==(const Pod&) const = default;
};

/// Empty for a pod that asks for no GPU.
std::optional<Pod> parse_gpu_pod(const JsonInput& pod);

/// Of a pod's spec. Each claim of DRA counts as one, since only its driver knows more.
int gpus_asked_by(const JsonInput& spec);

}  // namespace joulepod
