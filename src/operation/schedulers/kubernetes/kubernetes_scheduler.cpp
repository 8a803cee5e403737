#include "operation/schedulers/kubernetes/kubernetes_scheduler.hpp"

#include "operation/schedulers/kubernetes/pod.hpp"

namespace joulepod {
namespace {

Result<Owner> owner_of_job(const std::string& job_id, const std::string& attempt = "") {
  const std::optional<Owner> owner = owner_with_id(job_id, attempt);
  if (!owner) return bad_input("{} is no id of a job in Kubernetes", quote(job_id));
  return *owner;
}

/// Empty if it is deleted, also where another Job has taken its name.
Result<std::optional<JsonInput>> find_job_object(KubernetesApi& api, const Owner& owner) {
  Result<JsonInput> job = api.get(owner.job_path());
  if (!job && job.error().kind == Error::Kind::not_found) return std::nullopt;
  JsonInput found = TRY(std::move(job));
  if (!text_at(found, {"metadata", "uid"}).starts_with(owner.uid)) return std::nullopt;
  return std::optional(std::move(found));
}

JobFacts facts_in_job_object(const JsonInput& job) {
  JobFacts facts{.state = reported_as(JobState::running),
                 .start = time_at(job, {"metadata", "creationTimestamp"})};
  for (const JsonInput& condition : value_at(job, {"status", "conditions"})) {
    const std::string type = text_at(condition, {"type"});
    if (text_at(condition, {"status"}) != "True") continue;
    if (type == "Suspended") facts.state = reported_as(JobState::suspended);
    if (type != "Complete" && type != "Failed") continue;
    const JobState failure_state =
        text_at(condition, {"reason"}) == "DeadlineExceeded" ? JobState::timeout : JobState::failed;
    facts.state = reported_as(type == "Complete" ? JobState::completed : failure_state);
    facts.end = time_at(condition, {"lastTransitionTime"});
    break;
  }
  const auto resumed = time_at(job, {"metadata", "annotations", annotation::resumed_at});
  // A user can write the annotation too, but not the time at which the Job really started.
  const auto started = time_at(job, {"status", "startTime"});
  if (resumed && started && facts.start)
    facts.deferred = std::min(*resumed, *started) - *facts.start;
  return facts;
}

/// For an owner that joulepod has no right to read. Empty if it has no pod left.
Result<std::optional<JobFacts>> facts_in_pods(KubernetesApi& api, const Owner& owner) {
  std::optional<JobFacts> facts;
  std::set<std::string> phases;
  TRY(api.list(owner.pods(), [&](const JsonInput& pod) {
    const std::optional<Instant> created = time_at(pod, {"metadata", "creationTimestamp"});
    if (owner_of_pod(pod).job_id() != owner.job_id()) return;
    if (!facts || created < facts->start) facts = JobFacts{.start = created};
    phases.insert(text_at(pod, {"status", "phase"}));
  }));
  if (!facts) return facts;
  const bool has_failed = phases.erase("Failed") > 0;
  phases.erase("Succeeded");
  const JobState final_state = has_failed ? JobState::failed : JobState::completed;
  facts->state = reported_as(phases.empty() ? final_state : JobState::running);
  return facts;
}

Result<std::optional<JobFacts>> facts_of_owner(KubernetesApi& api, const Owner& owner) {
  if (owner.kind != OwnerKind::job) return facts_in_pods(api, owner);
  const std::optional<JsonInput> job = TRY(find_job_object(api, owner));
  if (!job) return std::nullopt;
  return facts_in_job_object(*job);
}

}  // namespace

Result<void> KubernetesScheduler::tell(const JobOnNode& job, const char* reason,
                                       const std::string& text) const {
  const Owner owner = TRY(owner_of_job(job.job_id, job.attempt));
  return post_event(api_, {.about = owner, .reason = reason, .message = text});
}

Result<void> KubernetesScheduler::notify_user(const JobOnNode& job, const std::string& text) const {
  return tell(job, "Notice", text);
}

Result<void> KubernetesScheduler::leave_receipt(const JobOnNode& job,
                                                const ShortReceipt& receipt) const {
  return tell(job, "Receipt", receipt.sentences);
}

Result<void> KubernetesScheduler::cancel(const JobOnNode& /*job*/) const {
  return failure("joulepod deletes no pod");
}

bool KubernetesScheduler::could_have_job(const std::string& job_id) const {
  return owner_with_id(job_id).has_value();
}

Result<std::vector<JobFacts>> KubernetesScheduler::job_facts(
    const std::vector<std::string>& job_ids) const {
  std::vector<JobFacts> all;
  for (const std::string& id : job_ids) {
    const Owner owner = TRY(owner_of_job(id));
    std::optional<JobFacts> facts = TRY(facts_of_owner(api_, owner));
    if (!facts) continue;
    facts->job_id = id;
    facts->name = owner.object.name;
    all.push_back(std::move(*facts));
  }
  return all;
}

Result<void> KubernetesScheduler::extend_time_limit(const std::string& job_id, int minutes) const {
  const Owner owner = TRY(owner_of_job(job_id));
  // A pod's own deadline can only be shortened.
  if (owner.kind != OwnerKind::job) return {};
  const JsonInput job = TRY(find_job_object(api_, owner)).value_or(JsonInput{});
  const std::optional<double> limit = json_number(value_at(job, {"spec", "activeDeadlineSeconds"}));
  if (!limit) return {};
  const std::int64_t seconds = std::llround(std::min(*limit + 60.0 * minutes, 1e15));
  return api_.patch(owner.job_path(), {{"metadata", {{"uid", text_at(job, {"metadata", "uid"})}}},
                                       {"spec", {{"activeDeadlineSeconds", seconds}}}});
}

Result<void> KubernetesScheduler::move_start(const std::string& job_id, Instant /*start*/) const {
  return failure("{} has no begin time", job_id);
}

Result<void> KubernetesScheduler::suspend(const std::string& job_id) const {
  return failure("to suspend {} would delete its pods", job_id);
}

}  // namespace joulepod
