#include "operation/schedulers/kubernetes/job_object.hpp"

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "operation/schedulers/kubernetes/pod.hpp"

namespace joulepod {
namespace {

bool has_job_finished(const JsonInput& job) {
  const JsonInput& conditions = value_at(job, {"status", "conditions"});
  return std::any_of(conditions.begin(), conditions.end(), [](const JsonInput& condition) {
    const std::string type = text_at(condition, {"type"});
    return (type == "Complete" || type == "Failed") && text_at(condition, {"status"}) == "True";
  });
}

/// The Job's own limit, or else its pods' for each round of them.
std::optional<Duration> time_limit_in(const JsonInput& spec, double pods_at_once) {
  if (const auto seconds = json_number(member(spec, "activeDeadlineSeconds")))
    return *seconds * units::s;
  const auto seconds = json_number(value_at(spec, {"template", "spec", "activeDeadlineSeconds"}));
  if (!seconds) return std::nullopt;
  const double completions = json_number(member(spec, "completions")).value_or(1);
  return std::ceil(std::max(completions, 1.0) / pods_at_once) * *seconds * units::s;
}

}  // namespace

std::optional<JobObject> parse_job_object(const JsonInput& job) {
  const JsonInput& metadata = member(job, "metadata");
  const JsonInput& annotations = member(metadata, "annotations");
  const JsonInput& spec = member(job, "spec");
  if (has_job_finished(job) || metadata.contains("deletionTimestamp")) return std::nullopt;
  const double pods = std::max(json_number(member(spec, "parallelism")).value_or(1), 1.0);
  const double gpus = pods * gpus_asked_by(value_at(spec, {"template", "spec"}));
  std::string finish_by = text_at(annotations, {annotation::finish_by});
  if (finish_by.empty())
    finish_by = text_at(spec, {"template", "metadata", "annotations", annotation::finish_by});
  if (gpus == 0 && finish_by.empty()) return std::nullopt;

  JobObject found{.owner = owner_named_by(OwnerKind::job, job),
                  .created = time_at(metadata, {"creationTimestamp"}).value_or(Instant{}),
                  .gpus = static_cast<int>(std::min<double>(gpus, limits::gpus)),
                  .time_limit = time_limit_in(spec, pods),
                  .started = time_at(job, {"status", "startTime"}),
                  .is_suspended = member(spec, "suspend") == true,
                  .is_kueues = member(metadata, "labels").contains("kueue.x-k8s.io/queue-name"),
                  .finish_by = std::string(cut_text(finish_by, limits::name_bytes)),
                  .starts_at = time_at(annotations, {annotation::starts_at})};
  // The generation rises with each change of the spec. So a Job that ran, and that its user has
  // suspended, stays so. A JobSet suspends and resumes its own Jobs.
  const bool is_as_created = json_number(member(metadata, "generation")).value_or(1) == 1;
  const bool is_of_a_job_set =
      member(metadata, "labels").contains("jobset.sigs.k8s.io/jobset-name");
  found.is_held = found.is_suspended && !finish_by.empty() && !found.started && !is_of_a_job_set &&
                  (is_as_created || found.starts_at);
  return found;
}

}  // namespace joulepod
