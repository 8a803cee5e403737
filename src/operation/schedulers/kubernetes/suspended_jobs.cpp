#include "operation/schedulers/kubernetes/suspended_jobs.hpp"

#include "base/formats/timestamp.hpp"
#include "operation/schedulers/kubernetes/annotations.hpp"

namespace joulepod {
namespace {

constexpr Duration resume_retry_pause = 2 * units::s;

/// Its deadline, if it can wait.
Result<Instant> deadline_of(const JobObject& job, bool has_grid) {
  Warnings zone_assumed;
  const Instant finish_by =
      TRY(located(annotation::finish_by, parse_time(job.finish_by, job.created, zone_assumed)));
  if (!job.time_limit) {
    return bad_input(
        "it has no activeDeadlineSeconds, so nobody knows how long it may run; set that to let "
        "it wait");
  }
  if (finish_by < job.created + *job.time_limit) {
    return bad_input("its activeDeadlineSeconds leave no time to wait before {}",
                     format_rfc3339(finish_by));
  }
  if (!has_grid) return failure("the server knows no grid to wait for");
  return finish_by;
}

}  // namespace

std::vector<JobStart> plan_job_starts(const std::map<std::string, JobObject>& jobs,
                                      const std::optional<StepSeries>& outlook,
                                      const StartRules& rules, PartitionWaits& waits, Instant now) {
  std::vector<JobStart> starts;
  std::vector<QueuedJob> queue;
  for (const auto& [uid, job] : jobs) {
    const bool is_ours = job.is_held && !job.is_kueues;
    if (job.is_suspended && !is_ours) continue;
    QueuedJob& queued = queue.emplace_back(QueuedJob{.id = uid,
                                                     .gpus = job.gpus,
                                                     .eligible = job.started.value_or(now),
                                                     .started = job.started,
                                                     .time_limit = job.time_limit});
    if (!is_ours) continue;
    const Result<Instant> deadline = deadline_of(job, outlook.has_value());
    if (!deadline || job.starts_at.value_or(now + units::s) <= now) {
      starts.push_back(
          {.job = job, .start = now, .obstacle = deadline ? "" : deadline.error().message});
      continue;
    }
    queued.terms = {.earliest = job.created, .finish_by = *deadline};
    // Only a job whose begin time has not come is moved.
    queued.eligible = job.starts_at.value_or(now + 0.5 * units::s);
  }
  for (const StartMove& move : plan_starts(queue, outlook, rules, waits, now)) {
    const JobObject& job = jobs.at(move.job.job_id);
    const bool waits_no_longer = move.job.start < now + units::s;
    starts.push_back({.job = job,
                      .start = waits_no_longer ? now : move.job.start,
                      .finish_by = move.job.finish_by});
  }
  return starts;
}

SuspendedJobs::SuspendedJobs(const KubernetesConfig& config)
    : api_(config), jobs_(config, {.path = "/apis/batch/v1/jobs"}, parse_job_object, [this] {
        has_changed_ = true;
      }) {}

bool SuspendedJobs::is_due(Instant now) const {
  return has_changed_ || (next_start_ && *next_start_ <= now);
}

Result<void> SuspendedJobs::note_start(const JobStart& planned) {
  const Owner& owner = planned.job.owner;
  const auto noted = noted_starts_.find(owner.uid);
  if (planned.job.starts_at == planned.start ||
      (noted != noted_starts_.end() && noted->second == planned.start))
    return {};
  const std::string start = format_rfc3339(planned.start);
  TRY(api_.patch(
      owner.job_path(),
      {{"metadata", {{"uid", owner.uid}, {"annotations", {{annotation::starts_at, start}}}}}}));
  noted_starts_[owner.uid] = planned.start;
  return post_event(
      api_, {.about = owner,
             .reason = "Deferred",
             .message = fmt::format("It starts at {}, when the grid is expected to be cleaner, and "
                                    "can still finish by {}",
                                    start, format_rfc3339(planned.finish_by))});
}

Result<void> SuspendedJobs::resume(const JobStart& planned, Instant now) {
  const Owner& owner = planned.job.owner;
  Json annotations{{annotation::starts_at, nullptr}};
  // Only a Job that has waited is credited with a deferral.
  if (planned.job.starts_at) annotations[annotation::resumed_at] = format_rfc3339(now);
  TRY(api_.patch(owner.job_path(),
                 {{"metadata", {{"uid", owner.uid}, {"annotations", annotations}}},
                  {"spec", {{"suspend", false}}}}));
  resumed_.insert(owner.uid);
  const bool cannot_wait = !planned.obstacle.empty();
  return post_event(api_, {.about = owner,
                           .reason = "Resumed",
                           .message = cannot_wait ? "It starts at once: " + planned.obstacle
                                                  : "This is the cleanest start that it can have",
                           .is_warning = cannot_wait});
}

void SuspendedJobs::tell_kueues_jobs(const std::map<std::string, JobObject>& jobs) {
  for (const auto& [uid, job] : jobs) {
    if (!job.is_held || !job.is_kueues || !told_of_kueue_.insert(uid).second) continue;
    static_cast<void>(post_event(
        api_,
        {.about = job.owner,
         .reason = "BadAnnotation",
         .message = fmt::format("{} is not followed, since Kueue decides when this Job starts",
                                annotation::finish_by),
         .is_warning = true}));
  }
}

std::vector<DeferredJob> SuspendedJobs::follow(const std::optional<StepSeries>& outlook,
                                               const StartRules& rules, PartitionWaits& waits,
                                               Instant now, Warnings& problems) {
  has_changed_ = false;
  Listing<JobObject> jobs = jobs_.listing();
  if (!jobs.problem.empty()) problems.push_back("New Jobs are not resumed: " + jobs.problem);
  const auto is_not_held = [&](const std::string& uid) {
    return !jobs.objects.contains(uid) || !jobs.objects.at(uid).is_held;
  };
  std::erase_if(resumed_, is_not_held);
  std::erase_if(told_of_kueue_, is_not_held);
  std::erase_if(noted_starts_, [&](const auto& entry) { return is_not_held(entry.first); });
  for (const std::string& uid : resumed_) jobs.objects.erase(uid);
  tell_kueues_jobs(jobs.objects);

  std::vector<DeferredJob> deferred;
  next_start_.reset();
  for (const JobStart& planned : plan_job_starts(jobs.objects, outlook, rules, waits, now)) {
    const std::string id = planned.job.owner.job_id();
    const Result<void> done = planned.start > now ? note_start(planned) : resume(planned, now);
    if (!done) problems.push_back(fmt::format("Job {}: {}", id, done.error().message));
    if (planned.start <= now && done) continue;
    const Instant next = done ? planned.start : now + resume_retry_pause;
    next_start_ = std::min(next_start_.value_or(next), next);
    deferred.push_back({.job_id = id,
                        .gpus = planned.job.gpus,
                        .start = planned.start,
                        .finish_by = planned.finish_by});
  }
  return deferred;
}

}  // namespace joulepod
