#include "operation/replay/job_queue.hpp"

#include <algorithm>

#include "base/formats/human.hpp"
#include "operation/replay/backfill_queue.hpp"
#include "operation/replay/cluster_power.hpp"
#include "operation/replay/deferrals.hpp"
#include "operation/replay/running_jobs.hpp"

namespace joulepod {
namespace {

/// The server decides every few seconds. Less often is quicker to replay, and errs towards longer
/// waits and less sleep.
constexpr Duration sleep_interval = 2 * units::min;

class Simulation {
 public:
  Simulation(const Trace& trace, const Cluster& cluster, const Scenario& scenario,
             const Signal* grid)
      : jobs_(trace.jobs),
        cluster_(cluster),
        scenario_(scenario),
        now_(jobs_.front().submit),
        nodes_(cluster, scenario, now_),
        queue_(trace, cluster, scenario, nodes_),
        running_(trace, cluster, scenario, now_),
        runs_(jobs_.size()),
        deferred_for_(jobs_.size()),
        impossible_(trace.incomplete) {
    if (scenario.clean_starts && grid != nullptr)
      deferrals_.emplace(trace, cluster, scenario, *grid);
    if (scenario.sleep_idle) next_sleep_decision_ = now_;
  }

  Schedule run() && {
    std::vector<Instant> edges;
    std::vector<double> watts;
    for (Instant t = now_; done_ < jobs_.size(); t = next_event()) {
      advance_to(t);
      submit_jobs();
      start_jobs();
      if (scenario_.sleep_idle) switch_nodes();
      if (edges.empty() || edges.back() < now_) {
        edges.push_back(now_);
        watts.emplace_back();
      }
      watts.back() = running_.set_caps(nodes_.nodes_asleep()) / units::W;
    }
    // The last event ends the series, unless no time has passed at all.
    if (edges.size() > 1) {
      watts.pop_back();
    } else {
      edges.push_back(now_ + units::s);
    }
    std::vector<std::int64_t> cycles;
    for (const SleepNode& node : nodes_.nodes()) cycles.push_back(node.cycles);
    return {.runs = std::move(runs_),
            .deferrals = std::move(deferred_for_),
            .impossible = std::move(impossible_),
            .it_watts = {std::move(edges), std::move(watts)},
            .busy_gpu_energy = running_.busy_energy(),
            .time_asleep = nodes_.time_asleep(),
            .cycles = std::move(cycles)};
  }

 private:
  [[nodiscard]] Instant next_event() const {
    return std::min({running_.next_change(), nodes_.next_change(), next_sleep_decision_,
                     submitted_ < jobs_.size() ? jobs_[submitted_].submit : never,
                     allocated_.empty() ? never : allocated_.begin()->first,
                     deferrals_ ? deferrals_->next_change(now_) : never});
  }

  void advance_to(Instant t) {
    now_ = t;
    nodes_.advance_to(now_);
    const RunningJobs::Changes changes = running_.advance_to(now_);
    for (const std::size_t job : changes.ended) {
      runs_[job].value().end = now_;
      queue_.finish(job);
      if (deferrals_) deferrals_->finish(job, now_);
      ++done_;
    }
    for (const std::size_t job : changes.out_of_slack) stop_slowing(job);
  }

  /// For a job whose wait and slowdown have used up its slack.
  void stop_slowing(std::size_t job) {
    const bool is_owed_watts = deferred_for_[job] > Duration{};
    if (is_owed_watts &&
        queue_.raise_cap(job, running_.promised_cap(job, JobPacing::like_protected))) {
      running_.set_pace(job, JobPacing::like_protected);
    } else {
      running_.set_pace(job, JobPacing::without_max_q);
    }
  }

  void submit_jobs() {
    for (; submitted_ < jobs_.size() && jobs_[submitted_].submit <= now_; ++submitted_) {
      if (std::optional<std::string> reason = why_impossible(submitted_)) {
        impossible_.push_back({jobs_[submitted_].id, *std::move(reason)});
        ++done_;
      } else if (deferrals_) {
        deferrals_->submit(submitted_, now_);
      } else {
        enqueue(submitted_);
      }
    }
    if (!deferrals_) return;
    for (const std::size_t job : deferrals_->release(now_)) enqueue(job);
  }

  std::optional<std::string> why_impossible(std::size_t job) {
    const int gpus = jobs_[job].gpus;
    if (gpus > cluster_.gpus())
      return fmt::format("it needs {} GPUs, and the cluster has {}", gpus, cluster_.gpus());
    const std::int64_t watts = queue_.watts_of(job, cluster_.system.gpu.curve.lowest_limit);
    if (watts <= queue_.most_watts()) return std::nullopt;
    const Power least = idle_cluster_power(cluster_) + static_cast<double>(watts) * units::W;
    return fmt::format("alone and at the lowest cap it needs a budget of {}", format(least));
  }

  void enqueue(std::size_t job) {
    deferred_for_[job] = now_ - jobs_[job].submit;
    queue_.enqueue(job, running_.promised_cap(job, JobPacing::usual));
  }

  void start_jobs() {
    for (const auto& [job, start] : queue_.allocate(now_)) allocated_.emplace(start, job);
    while (!allocated_.empty() && allocated_.begin()->first <= now_) {
      const std::size_t job = allocated_.extract(allocated_.begin()).value().second;
      runs_[job] = {now_, now_};
      std::optional<Duration> may_lose;
      if (deferrals_) {
        deferrals_->start(job, now_);
        if (const auto slack = slack_of(jobs_[job], scenario_))
          may_lose = *slack - (now_ - jobs_[job].submit) - units::s;
      }
      running_.start(job, may_lose);
    }
  }

  [[nodiscard]] std::vector<ComingJob> coming_jobs() const {
    std::vector<ComingJob> coming;
    const auto add = [&](std::size_t job, Instant start) {
      const int gpus = jobs_[job].gpus;
      coming.push_back({.start = start, .gpus = gpus, .nodes = cluster_.nodes_for(gpus)});
    };
    for (const std::size_t job : queue_.waiting_for_nodes()) add(job, now_);
    if (!deferrals_) return coming;
    const Instant horizon = now_ + sleep_lookahead(scenario_.sleep_rules);
    for (const auto& [start, job] : deferrals_->planned_starts()) {
      if (start > horizon) break;
      add(job, start);
    }
    return coming;
  }

  void switch_nodes() {
    const int busy_nodes = cluster_.nodes - nodes_.free_gpus().empty_nodes();
    if (now_ < next_sleep_decision_) {
      next_sleep_decision_ = std::min(next_sleep_decision_, now_ + sleep_interval);
      return;
    }
    arrivals_.record(now_, busy_nodes);
    const SleepRules& rules = scenario_.sleep_rules;
    const SleepDecision decision =
        decide_sleep(nodes_.nodes(), coming_jobs(), arrivals_, rules, now_);
    for (const std::size_t node : decision.to_sleep) nodes_.put_to_sleep(node);
    for (const std::size_t node : decision.to_wake) {
      if (queue_.can_wake_a_node()) nodes_.wake(node);
    }
    // With nothing left to switch off or to wake for, only another event can change the decision.
    const int idle_nodes = cluster_.nodes - busy_nodes - nodes_.nodes_asleep();
    const bool is_settled = idle_nodes <= rules.spare_nodes &&
                            arrivals_.spare_nodes(now_, rules.boot_time) == 0 &&
                            (!deferrals_ || deferrals_->planned_starts().empty());
    next_sleep_decision_ = now_ + (is_settled ? units::day : sleep_interval);
  }

  const std::vector<TraceJob>& jobs_;
  const Cluster& cluster_;
  const Scenario& scenario_;
  Instant now_;
  NodePool nodes_;
  BackfillQueue queue_;
  RunningJobs running_;
  std::optional<Deferrals> deferrals_;
  UsualArrivals arrivals_;
  Instant next_sleep_decision_ = never;
  /// Jobs that have their nodes, by when those are up.
  TimedJobs allocated_;
  std::size_t submitted_ = 0;
  /// Jobs that have ended, or are impossible.
  std::size_t done_ = 0;
  std::vector<std::optional<Period>> runs_;
  std::vector<Duration> deferred_for_;
  std::vector<ImpossibleJob> impossible_;
};

}  // namespace

Schedule run_queue(const Trace& trace, const Cluster& cluster, const Scenario& scenario,
                   const Signal* grid) {
  return Simulation(trace, cluster, scenario, grid).run();
}

}  // namespace joulepod
