#include "operation/schedulers/kubernetes/annotations.hpp"

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"

namespace joulepod {
namespace {

/// The API server notes, for each client that has written to an object, its fields and the time.
Instant time_of_writing(const JsonInput& object, const std::string& key, bool is_a_pods) {
  Instant latest = is_a_pods
                       ? Instant{}
                       : time_at(object, {"metadata", "creationTimestamp"}).value_or(Instant{});
  for (const JsonInput& client : value_at(object, {"metadata", "managedFields"})) {
    const JsonInput& written = member(client, "fieldsV1");
    const bool made_the_pod = is_a_pods && written.contains("f:spec");
    if (!made_the_pod && value_at(written, {"f:metadata", "f:annotations"}).contains("f:" + key))
      latest = std::max(latest, time_at(client, {"time"}).value_or(latest));
  }
  return latest;
}

PowerAnnotations power_annotations_in(const JsonInput& object, bool is_a_pods) {
  const auto read = [&](const std::string& key) -> std::optional<Annotation> {
    const std::string text = text_at(object, {"metadata", "annotations", key});
    if (trim(text).empty()) return std::nullopt;
    return Annotation{.written = time_of_writing(object, key, is_a_pods),
                      .is_a_pods = is_a_pods,
                      .text = std::string(cut_text(trim(text), limits::profile_request_bytes))};
  };
  return {.profile = read(annotation::power_profile),
          .max_slowdown = read(annotation::max_slowdown)};
}

}  // namespace

void PowerAnnotations::merge(const PowerAnnotations& other) {
  profile = std::max(profile, other.profile);
  max_slowdown = std::max(max_slowdown, other.max_slowdown);
}

PowerAnnotations annotations_of_pod(const JsonInput& pod) {
  return power_annotations_in(pod, /*is_a_pods=*/true);
}

std::optional<PowerAnnotations> annotations_of_job(const JsonInput& job) {
  PowerAnnotations found = power_annotations_in(job, /*is_a_pods=*/false);
  if (found == PowerAnnotations{}) return std::nullopt;
  return found;
}

}  // namespace joulepod
