#include "apps/server/job_follower.hpp"

#include "base/os/process.hpp"

namespace joulepod {
namespace {

/// A node's last usage of a job comes within this, unless the node has lost it.
constexpr Duration delivery_time = 5 * units::s;
/// How long its scheduler is still asked about a job that is over.
constexpr Duration longest_wait_for_scheduler = 5 * units::min;
constexpr Duration longest_round_pause = 10 * units::s;
constexpr Duration longest_ask_pause = units::min;

bool has_job(const AgentReport& report, const std::string& job_id) {
  return std::ranges::count(report.jobs, job_id, &ReportedJob::id) > 0;
}

/// Slurm starts a job before its prologs do, which on a node that must boot can take long.
const JobFacts* facts_of_attempt(const Attempt& attempt, std::span<const JobFacts> same_id) {
  const Period period = attempt.period.value();
  const JobFacts* latest = nullptr;
  for (const JobFacts& facts : same_id) {
    const bool same_cluster =
        facts.cluster == attempt.cluster || facts.cluster.empty() || attempt.cluster.empty();
    const bool had_begun = facts.start && *facts.start <= period.begin + attempt_slack;
    const bool had_ended = facts.end && *facts.end + longest_wait_for_scheduler < period.begin;
    if (same_cluster && had_begun && !had_ended) latest = &facts;
  }
  // With one entry, a node's clock that is a little behind is the likelier cause.
  const bool is_only_one = same_id.size() == 1 && same_id[0].start &&
                           *same_id[0].start > period.begin &&
                           *same_id[0].start < std::max(period.end, period.begin + delivery_time);
  return latest == nullptr && is_only_one ? same_id.data() : latest;
}

/// Applies the scheduler's facts to the attempt, and records what changed in `update`. `facts` may
/// be null.
void take_facts(const JobFacts* facts, Attempt& attempt, AttemptUpdate& update) {
  const ReportedState state = facts == nullptr ? ReportedState{} : facts->state;
  if (attempt.state != state) update.state = state;
  attempt.state = state;
  if (facts == nullptr) return;
  if (facts->name != attempt.name) update.name = facts->name;
  if (facts->alias != attempt.alias) update.alias = facts->alias;
  if (!attempt.deferred && facts->deferred >= units::s) update.deferred = facts->deferred;
  if (is_unfinished(facts->state.value)) return;
  attempt.end_confirmed = true;
  const auto saw_the_end = [](const AttemptStay& each) {
    return each.stay.finished && !each.stay.end_estimated;
  };
  // A node's end is to the millisecond and Slurm's to the second. The ledger keeps the later of its
  // own end and this one, so an empty one confirms the node's.
  update.confirmed_end =
      std::ranges::any_of(attempt.stays, saw_the_end) ? Instant{} : facts->end.value_or(Instant{});
}

bool has_changes(const AttemptUpdate& update) {
  return update.alias || update.name || update.state || update.confirmed_end || update.deferred ||
         !update.lost_stays.empty() || update.settled || update.complete;
}

}  // namespace

LiveUsage live_usage_in(const Fleet& fleet) {
  LiveUsage live{.now = fleet.now().wall};
  for (const SeenNode& node : fleet.nodes()) {
    if (!node.reporting() || node.report->jobs.empty()) continue;
    UsageBatch& batch = live.batches.emplace_back(UsageBatch{.node = node.name});
    for (const ReportedJob& job : node.report->jobs) batch.stays.push_back(job.stay_for_ledger());
  }
  return live;
}

std::vector<Attempt> JobFollower::follow() {
  if (uptime() < next_round_) return {};
  Result<std::vector<Attempt>> settled = follow_attempts();
  if (settled) return std::move(*settled);
  // The intake reports a ledger that cannot be written.
  ledger_.reset();
  return {};
}

Result<std::vector<Attempt>> JobFollower::follow_attempts() {
  if (!ledger_)
    ledger_ = TRY(open_ledger_file(ledger_file_, LedgerStore::Access::write, 5 * units::s));
  const std::vector<SeenNode> fleet = fleet_.nodes();
  TRY(record_new_stays(fleet));
  const Duration began = uptime();
  std::vector<Attempt> attempts;
  TRY(ledger_->read([&](LedgerSnapshot& snapshot) -> Result<void> {
    attempts = snapshot.incomplete_attempts();
    return {};
  }));
  next_round_ = began + std::min(50 * (uptime() - began), longest_round_pause);
  askable_.clear();
  for (const auto& [kind, scheduler] : schedulers_) {
    if (!attempts.empty() && scheduler->can_be_asked()) askable_.insert(kind);
  }

  Nodes nodes;
  for (const SeenNode& node : fleet) nodes[node.name] = &node;
  std::map<std::int64_t, Progress> earlier = std::exchange(progress_, {});
  std::vector<AttemptUpdate> updates;
  for (const Attempt& attempt : attempts) {
    progress_[attempt.id] = std::move(earlier[attempt.id]);
    updates.push_back({.attempt = attempt.id});
    follow_stays(attempt, nodes, progress_[attempt.id], updates.back());
  }
  for (const SchedulerKind kind : askable_) ask_scheduler(kind, attempts, updates);
  std::vector<Attempt> settled;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    settle(attempts[i], progress_[attempts[i].id], updates[i]);
    if (updates[i].settled) settled.push_back(std::move(attempts[i]));
  }
  std::erase_if(updates, [](const AttemptUpdate& each) { return !has_changes(each); });
  if (!updates.empty()) TRY(ledger_->update_attempts(updates));
  return settled;
}

/// A stay is recorded as soon as it begins, so that the ledger can estimate its usage even if the
/// node is wiped before it has sent any.
Result<void> JobFollower::record_new_stays(const std::vector<SeenNode>& fleet) {
  decltype(recorded_stays_) present;
  std::vector<UsageBatch> batches;
  for (const SeenNode& node : fleet) {
    if (!node.reporting()) continue;
    for (const ReportedJob& job : node.report->jobs) {
      const auto entry = present.emplace(node.name, job.id(), job.stay.start).first;
      if (recorded_stays_.contains(*entry) || job.stay.start <= Instant{}) continue;
      UsageBatch& batch = batches.emplace_back(UsageBatch{.node = node.name, .stays = {job.stay}});
      // A stay's end is how far its usage has come.
      batch.stays.front().end = job.stay.start;
      batch.stays.front().saving = {};
    }
  }
  if (!batches.empty()) TRY(ledger_->add_usage(batches));
  recorded_stays_ = std::move(present);
  return {};
}

void JobFollower::follow_stays(const Attempt& attempt, const Nodes& nodes, Progress& progress,
                               AttemptUpdate& update) {
  const Duration now = uptime();
  bool is_on_a_node = false;
  std::map<std::int64_t, Duration> missing_since;
  for (const AttemptStay& each : attempt.stays) {
    const auto found = nodes.find(each.node);
    if (each.stay.finished || found == nodes.end() || !found->second->reporting()) continue;
    const AgentReport& report = *found->second->report;
    if (has_job(report, attempt.job_id)) {
      is_on_a_node = true;
    } else if (!each.lost && report.failures.empty()) {
      missing_since[each.id] = progress.missing_since.try_emplace(each.id, now).first->second;
      if (now - missing_since[each.id] >= delivery_time) update.lost_stays.push_back(each.id);
    }
  }
  progress.missing_since = std::move(missing_since);
  if (progress.is_on_a_node == is_on_a_node) return;
  progress.is_on_a_node = is_on_a_node;
  progress.next_ask = {};
  progress.ask_pause = {};
}

bool JobFollower::is_schedulers_job(const Attempt& attempt) const {
  return attempt.period && std::ranges::any_of(askable_, [&](SchedulerKind kind) {
           return schedulers_.at(kind)->could_have_job(attempt.job_id);
         });
}

void JobFollower::ask_scheduler(SchedulerKind kind, std::vector<Attempt>& attempts,
                                std::vector<AttemptUpdate>& updates) {
  const Duration now = uptime();
  if (now < next_asks_[kind]) return;
  const Scheduler& scheduler = *schedulers_.at(kind);
  std::vector<std::size_t> asked;
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    Progress& progress = progress_[attempts[i].id];
    const bool is_known = attempts[i].end_confirmed || (progress.is_named && progress.is_on_a_node);
    const bool is_its_job = attempts[i].period && scheduler.could_have_job(attempts[i].job_id);
    if (!is_its_job || is_known || now < progress.next_ask) continue;
    progress.ask_pause = std::clamp(2 * progress.ask_pause, units::s, longest_ask_pause);
    progress.next_ask = now + progress.ask_pause;
    asked.push_back(i);
    ids.push_back(attempts[i].job_id);
  }
  if (ids.empty()) return;

  auto answer = scheduler.job_facts(ids);
  next_asks_[kind] = uptime() + std::min(10 * (uptime() - now), longest_ask_pause);
  const std::string problem = answer ? "" : answer.error().message;
  if (!answer && problem != scheduler_problems_[kind])
    fmt::print(stderr, "warning: {} does not give jobs' names and states: {}\n", title_of(kind),
               problem);
  scheduler_problems_[kind] = problem;
  std::map<std::string, std::vector<JobFacts>> by_id;
  for (JobFacts& facts : std::move(answer).value_or(std::vector<JobFacts>{}))
    by_id[facts.job_id].push_back(std::move(facts));
  for (const std::size_t i : asked) {
    const JobFacts* facts = facts_of_attempt(attempts[i], by_id[attempts[i].job_id]);
    if (facts != nullptr) progress_[attempts[i].id].is_named = true;
    take_facts(facts, attempts[i], updates[i]);
  }
}

void JobFollower::settle(const Attempt& attempt, Progress& progress, AttemptUpdate& update) const {
  const bool is_still_scheduled = is_schedulers_job(attempt) && !attempt.end_confirmed &&
                                  attempt.state.value != JobState::unstated;
  const bool nodes_are_done =
      attempt.was_seen_to_end() || std::ranges::none_of(attempt.stays, &AttemptStay::is_running);
  if (progress.is_on_a_node || is_still_scheduled || !(attempt.end_confirmed || nodes_are_done))
    return progress.over_since.reset();
  if (!progress.over_since) progress.over_since = uptime();
  const Duration over_for = uptime() - *progress.over_since;
  if (over_for < delivery_time) return;
  update.settled = !attempt.settled;
  update.complete = attempt.end_confirmed || !is_schedulers_job(attempt) ||
                    over_for >= longest_wait_for_scheduler;
}

}  // namespace joulepod
