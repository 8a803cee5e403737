#include "operation/starts/start_moves.hpp"

#include "base/core/statistics.hpp"

namespace joulepod {
namespace {

constexpr double wait_quantile = 0.9;

/// By partition, from how long the running jobs waited and the eligible ones have waited so far.
std::map<std::string, Duration> queue_waits(std::span<const QueuedJob> queue, Instant now) {
  std::map<std::string, std::vector<double>> seen;
  for (const QueuedJob& job : queue) {
    if (!job.eligible || *job.eligible > now) continue;
    const Duration wait = job.started.value_or(now) - *job.eligible;
    seen[job.partition].push_back(wait / units::s);
  }
  std::map<std::string, Duration> waits;
  for (const auto& [partition, seconds] : seen) {
    waits[partition] = quantile(seconds, wait_quantile) * units::s;
  }
  return waits;
}

}  // namespace

std::vector<StartMove> plan_starts(std::span<const QueuedJob> queue,
                                   const std::optional<StepSeries>& outlook, StartBook book,
                                   Instant now) {
  std::map<std::string, Duration> waits = queue_waits(queue, now);
  std::vector<const QueuedJob*> movable;
  for (const QueuedJob& job : queue) {
    if (!job.terms || !job.time_limit || !job.eligible) continue;
    if (!job.started && *job.eligible > now) {
      movable.push_back(&job);
    } else {
      book.take(job.started.value_or(now), *job.time_limit, job.gpus);
    }
  }
  // The most urgent chooses first, as it has the fewest hours to choose from.
  std::ranges::stable_sort(
      movable, {}, [](const QueuedJob* job) { return job->terms->finish_by - *job->time_limit; });

  std::vector<StartMove> moves;
  moves.reserve(movable.size());
  for (const QueuedJob* job : movable) {
    const auto [earliest, finish_by] = *job->terms;
    const Instant first = std::max(now, earliest);
    const Instant last =
        earliest + usable_slack(finish_by - *job->time_limit - earliest, waits[job->partition]);
    const Instant start =
        outlook ? book.cleanest(*outlook, {first, last}, *job->time_limit, job->gpus, job->eligible)
                : first;
    book.take(start, *job->time_limit, job->gpus);
    moves.push_back(
        {.job = {.job_id = job->id, .gpus = job->gpus, .start = start, .finish_by = finish_by},
         .previous_start = *job->eligible});
  }
  return moves;
}

KnownStarts exclude_externally_moved(std::span<QueuedJob> queue, const KnownStarts& left,
                                     Instant latest_first_start) {
  KnownStarts kept;
  for (QueuedJob& job : queue) {
    if (!job.terms) continue;
    const auto known = left.find(job.id);
    const bool is_new = known == left.end();
    const Instant expected = is_new ? job.terms->earliest : known->second;
    if (job.eligible == expected || (is_new && job.eligible <= latest_first_start)) continue;
    job.terms.reset();
    kept[job.id] = expected;
  }
  return kept;
}

}  // namespace joulepod
