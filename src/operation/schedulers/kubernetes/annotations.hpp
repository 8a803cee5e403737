#pragma once

#include "operation/schedulers/kubernetes/api.hpp"

namespace joulepod {

namespace annotation {
inline constexpr const char* power_profile = "joulepod/power-profile";
inline constexpr const char* max_slowdown = "joulepod/max-slowdown";
inline constexpr const char* finish_by = "joulepod/finish-by";
/// The server writes these two.
inline constexpr const char* starts_at = "joulepod/starts-at";
inline constexpr const char* resumed_at = "joulepod/resumed-at";
}  // namespace annotation

/// One annotation of a pod or a Job. Where a job's differ, the greatest wins: the one that was
/// written last, so that every node reaches the same choice.
struct Annotation {
  /// To the second. A pod's counts as never written while it is as the pod was made, since a new
  /// pod from the template must not undo a change.
  Instant written;
  /// A pod is made after its Job, so within one second the pod's was the later.
  bool is_a_pods = false;
  std::string text;

  auto operator<=>(const Annotation&) const = default;
};

/// What a pod or a Job asks for, not yet checked.
struct PowerAnnotations {
  std::optional<Annotation> profile;
  std::optional<Annotation> max_slowdown;

  /// Keeps the winner of each.
  void merge(const PowerAnnotations& other);

  bool operator==(const PowerAnnotations&) const = default;
};

PowerAnnotations annotations_of_pod(const JsonInput& pod);
/// Empty for a Job that has none.
std::optional<PowerAnnotations> annotations_of_job(const JsonInput& job);

}  // namespace joulepod
