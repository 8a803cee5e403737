#include "operation/replay/job_queue.hpp"

#include <cmath>
#include <deque>
#include <set>

#include "base/formats/human.hpp"
#include "operation/replay/running_jobs.hpp"
#include "operation/starts/clean_start.hpp"

namespace joulepod {
namespace {

/// Like Slurm's bf_max_job_test.
constexpr std::size_t backfill_depth = 100;
/// What backfill takes for a job with no time limit, as a partition's default would be.
constexpr Duration assumed_time_limit = units::day;

/// GPUs, and watts above their idle draw. The watts are whole, so that sums of them are exact.
struct Resources {
  int gpus = 0;
  std::int64_t watts = 0;

  [[nodiscard]] bool covers(Resources need) const {
    return need.gpus <= gpus && need.watts <= watts;
  }
  void add(Resources other) {
    gpus += other.gpus;
    watts += other.watts;
  }
  void subtract(Resources other) {
    gpus -= other.gpus;
    watts -= other.watts;
  }
};

class BackfillQueue {
 public:
  BackfillQueue(const Trace& trace, const Cluster& cluster, const Scenario& scenario,
                const Signal* grid)
      : jobs_(trace.jobs),
        cluster_(cluster),
        scenario_(scenario),
        now_(jobs_.front().submit),
        running_(cluster, scenario, now_),
        admitted_(jobs_.size()),
        run_periods_(jobs_.size()),
        impossible_(trace.incomplete) {
    const double watts =
        scenario.budget ? (*scenario.budget - idle_cluster_power(cluster)) / units::W : 1e15;
    capacity_ = {.gpus = cluster.gpus(), .watts = std::llround(std::floor(std::min(watts, 1e15)))};
    free_ = capacity_;
    if (scenario.clean_starts && grid != nullptr) clean_.emplace(*grid, cluster.gpus());
  }

  Schedule run() && {
    std::vector<Instant> edges;
    std::vector<double> watts;
    std::size_t next = 0;
    for (Instant t = now_; t < never;) {
      now_ = t;
      for (const std::size_t index : running_.advance_to(now_)) finish(index);
      while (!deferred_.empty() && deferred_.begin()->first <= now_) {
        enqueue(deferred_.begin()->second);
        deferred_.erase(deferred_.begin());
      }
      while (next < jobs_.size() && jobs_[next].submit <= now_) {
        submit(next);
        ++next;
      }
      start_jobs();
      if (edges.empty() || edges.back() < now_) {
        edges.push_back(now_);
        watts.emplace_back();
      }
      watts.back() = running_.set_caps() / units::W;
      t = std::min({running_.next_finish(), next < jobs_.size() ? jobs_[next].submit : never,
                    deferred_.empty() ? never : deferred_.begin()->first});
    }
    // The last event ends the series, unless no time has passed at all.
    if (edges.size() > 1) {
      watts.pop_back();
    } else {
      edges.push_back(now_ + units::s);
    }
    return {.runs = std::move(run_periods_),
            .impossible = std::move(impossible_),
            .it_watts = {std::move(edges), std::move(watts)},
            .busy_gpu_energy = running_.busy_energy()};
  }

 private:
  struct Admitted {
    std::size_t job_class = 0;
    Resources need;
    Instant queued;
  };
  using TimedJobs = std::set<std::pair<Instant, std::size_t>>;

  void submit(std::size_t index) {
    const TraceJob& job = jobs_[index];
    Admitted& admitted = admitted_[index];
    admitted.job_class = running_.class_of(job);
    const BudgetJob& terms = running_.terms_of(admitted.job_class);
    const auto watts_at = [&](int rung) -> std::int64_t {
      const Power each = terms.ladder->cap(rung) - cluster_.system.gpu.idle_power;
      return std::llround(std::ceil(job.gpus * std::max(0.0, each / units::W)));
    };
    if (job.gpus > capacity_.gpus) {
      impossible_.push_back({job.id, fmt::format("it needs {} GPUs, and the cluster has {}",
                                                 job.gpus, capacity_.gpus)});
      return;
    }
    if (watts_at(0) > capacity_.watts) {
      const Power least =
          idle_cluster_power(cluster_) + static_cast<double>(watts_at(0)) * units::W;
      impossible_.push_back(
          {job.id,
           fmt::format("alone and at the lowest cap it needs a budget of {}", format(least))});
      return;
    }
    // If the budget can never meet the job's protection or slowdown limit, the job runs alone, with
    // all the watts.
    admitted.need = {job.gpus, std::min(watts_at(terms.promised_rung()), capacity_.watts)};
    const Instant start = clean_ ? clean_start(job) : now_;
    if (start > now_) {
      deferred_.emplace(start, index);
    } else {
      enqueue(index);
    }
  }

  Instant clean_start(const TraceJob& job) {
    const Duration usual = finished_gpus_ > 0 ? finished_gpu_time_ / finished_gpus_ : units::h;
    const Duration expected = job.time_limit.value_or(usual);
    Duration slack = job.finish_within ? *job.finish_within - expected : scenario_.slack;
    // With no time limit, nothing says how much of the time to a deadline is to spare.
    if (job.is_protected || (job.finish_within && !job.time_limit)) slack = {};
    const Duration queue_wait =
        waiting_.empty() ? Duration{} : now_ - admitted_[waiting_.front()].queued;
    return clean_->choose(now_, usable_slack(slack, queue_wait), expected, job.gpus);
  }

  void enqueue(std::size_t index) {
    admitted_[index].queued = now_;
    waiting_.push_back(index);
  }

  void start_jobs() {
    while (!waiting_.empty() && free_.covers(need_of(waiting_.front()))) {
      start(waiting_.front());
      waiting_.pop_front();
    }
    if (waiting_.size() < 2 || free_.gpus == 0) return;

    // When the first in line should fit, and what it will leave over then.
    const Resources first = need_of(waiting_.front());
    Instant reserved = now_;
    Resources left_over = free_;
    for (auto end = expected_ends_.begin(); !left_over.covers(first); ++end) {
      reserved = end->first;
      left_over.add(need_of(end->second));
    }
    left_over.subtract(first);

    auto job = waiting_.begin() + 1;
    for (std::size_t tried = 0; tried < backfill_depth && job != waiting_.end(); ++tried) {
      const Resources need = need_of(*job);
      const bool ends_in_time = expected_end(*job, now_) <= reserved;
      if (!free_.covers(need) || !(ends_in_time || left_over.covers(need))) {
        ++job;
        continue;
      }
      if (!ends_in_time) left_over.subtract(need);
      start(*job);
      job = waiting_.erase(job);
    }
  }

  void start(std::size_t index) {
    run_periods_[index] = {now_, now_};
    free_.subtract(need_of(index));
    expected_ends_.emplace(expected_end(index, now_), index);
    running_.start(index, admitted_[index].job_class, jobs_[index]);
  }

  void finish(std::size_t index) {
    Period& period = run_periods_[index].value();
    period.end = now_;
    free_.add(need_of(index));
    expected_ends_.erase({expected_end(index, period.begin), index});
    finished_gpu_time_ += jobs_[index].gpus * period.length();
    finished_gpus_ += jobs_[index].gpus;
  }

  [[nodiscard]] Resources need_of(std::size_t index) const { return admitted_[index].need; }
  [[nodiscard]] Instant expected_end(std::size_t index, Instant start) const {
    return start + jobs_[index].time_limit.value_or(assumed_time_limit);
  }

  const std::vector<TraceJob>& jobs_;
  const Cluster& cluster_;
  const Scenario& scenario_;
  Instant now_;
  RunningJobs running_;
  std::optional<CleanStarts> clean_;
  Resources capacity_;
  Resources free_;
  std::vector<Admitted> admitted_;
  TimedJobs deferred_;
  std::deque<std::size_t> waiting_;
  TimedJobs expected_ends_;
  Duration finished_gpu_time_;
  double finished_gpus_ = 0;
  std::vector<std::optional<Period>> run_periods_;
  std::vector<ImpossibleJob> impossible_;
};

}  // namespace

Schedule run_queue(const Trace& trace, const Cluster& cluster, const Scenario& scenario,
                   const Signal* grid) {
  return BackfillQueue(trace, cluster, scenario, grid).run();
}

}  // namespace joulepod
