#pragma once

#include "operation/schedulers/kubernetes/api.hpp"

namespace joulepod {

enum class OwnerKind { pod, job, job_set, pytorch_job, leader_worker_set };

/// The object whose pods are one job. A pod with no such owner stands for itself.
struct Owner {
  OwnerKind kind = OwnerKind::pod;
  ObjectName object;
  /// Empty where its pods do not say. Of a job's id, only the start.
  std::string uid;

  /// "research.train_job-3f2a9c1b". Whoever makes a pod writes its labels, but not its namespace,
  /// so no pod can join a job of another namespace.
  [[nodiscard]] std::string job_id() const;
  /// For `JobStay::attempt`.
  [[nodiscard]] std::string attempt() const;
  /// Its pods, on every node.
  [[nodiscard]] Collection pods() const;
  /// The path of a Job.
  [[nodiscard]] std::string job_path() const;

  auto operator<=>(const Owner&) const = default;
};

/// The object itself, for a pod or a Job.
Owner owner_named_by(OwnerKind kind, const JsonInput& object);
Owner owner_of_pod(const JsonInput& pod);
/// Empty if it is no id that `job_id` gives. With the stay's `attempt`, it has the whole UID.
std::optional<Owner> owner_with_id(std::string_view job_id, std::string_view attempt = "");

/// Of the pod's own Job, which may be a part of a JobSet. Empty if it has none.
std::string job_uid_of_pod(const JsonInput& pod);

struct KubernetesEvent {
  Owner about;
  /// One word: "Receipt".
  std::string reason;
  std::string message;
  bool is_warning = false;
};

Result<void> post_event(KubernetesApi& api, const KubernetesEvent& event);

}  // namespace joulepod
