#include "apps/server/job_follower.hpp"

#include "base/os/process.hpp"
#include "operation/schedulers/slurm/conf_file.hpp"

namespace joulepod {
namespace {

/// A node's last usage of a job comes within this, unless the node has lost it.
constexpr Duration delivery_time = 5 * units::s;
/// How long Slurm is still asked about a job that is over.
constexpr Duration longest_wait_for_slurm = 5 * units::min;
constexpr Duration longest_round_pause = 10 * units::s;
constexpr Duration longest_ask_pause = units::min;

bool has_job(const NodeReport& report, const std::string& job_id) {
  return std::ranges::count(report.jobs, job_id, &NodeJob::id) > 0;
}

/// Slurm starts a job before its prologs do, which on a node that must boot can take long.
const JobFacts* facts_of_run(const Run& run, std::span<const JobFacts> same_id) {
  const Period period = run.period.value();
  const JobFacts* latest = nullptr;
  for (const JobFacts& facts : same_id) {
    const bool same_cluster =
        facts.cluster == run.cluster || facts.cluster.empty() || run.cluster.empty();
    const bool had_begun = facts.start && *facts.start <= period.begin + run_slack;
    const bool had_ended = facts.end && *facts.end + longest_wait_for_slurm < period.begin;
    if (same_cluster && had_begun && !had_ended) latest = &facts;
  }
  // With one entry, a node's clock that is a little behind is the likelier cause.
  const bool is_only_one = same_id.size() == 1 && same_id[0].start &&
                           *same_id[0].start > period.begin &&
                           *same_id[0].start < std::max(period.end, period.begin + delivery_time);
  return latest == nullptr && is_only_one ? same_id.data() : latest;
}

/// Applies Slurm's facts to the attempt, and records what changed in `news`. `facts` may be null.
void take_facts(const JobFacts* facts, Run& run, RunNews& news) {
  const ReportedState state = facts == nullptr ? ReportedState{} : facts->state;
  if (run.state != state) news.state = state;
  run.state = state;
  if (facts == nullptr) return;
  if (facts->name != run.name) news.name = facts->name;
  if (facts->alias != run.alias) news.alias = facts->alias;
  if (is_unfinished(facts->state.value)) return;
  run.end_confirmed = true;
  const auto saw_the_end = [](const RunStay& each) {
    return each.stay.finished && !each.stay.end_estimated;
  };
  // A node's end is to the millisecond and Slurm's to the second. The ledger keeps the later of its
  // own end and this one, so an empty one confirms the node's.
  news.confirmed_end =
      std::ranges::any_of(run.stays, saw_the_end) ? Instant{} : facts->end.value_or(Instant{});
}

bool has_changes(const RunNews& news) {
  return news.alias || news.name || news.state || news.confirmed_end || !news.lost_stays.empty() ||
         news.settled || news.complete;
}

}  // namespace

LiveUsage live_usage_in(const Fleet& fleet) {
  LiveUsage live{.now = fleet.now().wall};
  for (const SeenNode& node : fleet.nodes()) {
    if (!node.reporting() || node.report->jobs.empty()) continue;
    UsageBatch& batch = live.batches.emplace_back(UsageBatch{.node = node.name});
    for (const NodeJob& job : node.report->jobs) batch.stays.push_back(job.stay_for_ledger());
  }
  return live;
}

void JobFollower::follow() {
  if (uptime() < next_round_) return;
  // The intake reports a ledger that cannot be written.
  if (!follow_runs()) ledger_.reset();
}

Result<void> JobFollower::follow_runs() {
  if (!ledger_)
    ledger_ = TRY(open_ledger_file(ledger_file_, LedgerStore::Access::write, 5 * units::s));
  const std::vector<SeenNode> fleet = fleet_.nodes();
  TRY(record_new_stays(fleet));
  const Duration began = uptime();
  std::vector<Run> runs;
  TRY(ledger_->read([&](LedgerSnapshot& snapshot) -> Result<void> {
    runs = snapshot.incomplete_runs();
    return {};
  }));
  next_round_ = began + std::min(50 * (uptime() - began), longest_round_pause);
  // With no slurm.conf, Slurm's commands would search the network for a controller.
  has_slurm_ = asks_slurm_ && !runs.empty() && find_slurm_conf() && find_program("squeue");

  Nodes nodes;
  for (const SeenNode& node : fleet) nodes[node.name] = &node;
  std::map<std::int64_t, Progress> earlier = std::exchange(progress_, {});
  std::vector<RunNews> updates;
  for (const Run& run : runs) {
    progress_[run.id] = std::move(earlier[run.id]);
    updates.push_back({.run = run.id});
    follow_stays(run, nodes, progress_[run.id], updates.back());
  }
  ask_slurm(runs, updates);
  for (std::size_t i = 0; i < runs.size(); ++i) settle(runs[i], progress_[runs[i].id], updates[i]);
  std::erase_if(updates, [](const RunNews& each) { return !has_changes(each); });
  return updates.empty() ? Result<void>{} : ledger_->update_runs(updates);
}

/// A stay is recorded as soon as it begins, so that the ledger can estimate its usage even if the
/// node is wiped before it has sent any.
Result<void> JobFollower::record_new_stays(const std::vector<SeenNode>& fleet) {
  decltype(recorded_stays_) present;
  std::vector<UsageBatch> batches;
  for (const SeenNode& node : fleet) {
    if (!node.reporting()) continue;
    for (const NodeJob& job : node.report->jobs) {
      const auto entry = present.emplace(node.name, job.id(), job.stay.start).first;
      if (recorded_stays_.contains(*entry) || job.stay.start <= Instant{}) continue;
      UsageBatch& batch = batches.emplace_back(UsageBatch{.node = node.name, .stays = {job.stay}});
      // A stay's end is how far its usage has come.
      batch.stays.front().end = job.stay.start;
    }
  }
  if (!batches.empty()) TRY(ledger_->add_usage(batches));
  recorded_stays_ = std::move(present);
  return {};
}

void JobFollower::follow_stays(const Run& run, const Nodes& nodes, Progress& progress,
                               RunNews& news) {
  const Duration now = uptime();
  bool is_on_a_node = false;
  std::map<std::int64_t, Duration> missing_since;
  for (const RunStay& each : run.stays) {
    const auto found = nodes.find(each.node);
    if (each.stay.finished || found == nodes.end() || !found->second->reporting()) continue;
    const NodeReport& report = *found->second->report;
    if (has_job(report, run.job_id)) {
      is_on_a_node = true;
    } else if (!each.lost && report.failures.empty()) {
      missing_since[each.id] = progress.missing_since.try_emplace(each.id, now).first->second;
      if (now - missing_since[each.id] >= delivery_time) news.lost_stays.push_back(each.id);
    }
  }
  progress.missing_since = std::move(missing_since);
  if (progress.is_on_a_node == is_on_a_node) return;
  progress.is_on_a_node = is_on_a_node;
  progress.next_ask = {};
  progress.ask_pause = {};
}

bool JobFollower::is_slurm_job(const Run& run) const {
  return has_slurm_ && run.period && std::ranges::all_of(run.job_id, is_digit);
}

void JobFollower::ask_slurm(std::vector<Run>& runs, std::vector<RunNews>& updates) {
  const Duration now = uptime();
  if (now < next_ask_) return;
  std::vector<std::size_t> asked;
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    Progress& progress = progress_[runs[i].id];
    const bool is_known = runs[i].end_confirmed || (progress.is_named && progress.is_on_a_node);
    if (!is_slurm_job(runs[i]) || is_known || now < progress.next_ask) continue;
    progress.ask_pause = std::clamp(2 * progress.ask_pause, units::s, longest_ask_pause);
    progress.next_ask = now + progress.ask_pause;
    asked.push_back(i);
    ids.push_back(runs[i].job_id);
  }
  if (ids.empty()) return;

  auto answer = ask_job_facts(ids);
  next_ask_ = uptime() + std::min(10 * (uptime() - now), longest_ask_pause);
  const std::string problem = answer ? "" : answer.error().message;
  if (!answer && problem != slurm_problem_)
    fmt::print(stderr, "warning: Slurm does not give jobs' names and states: {}\n", problem);
  slurm_problem_ = problem;
  std::map<std::string, std::vector<JobFacts>> by_id;
  for (JobFacts& facts : std::move(answer).value_or(std::vector<JobFacts>{}))
    by_id[facts.job_id].push_back(std::move(facts));
  for (const std::size_t i : asked) {
    const JobFacts* facts = facts_of_run(runs[i], by_id[runs[i].job_id]);
    if (facts != nullptr) progress_[runs[i].id].is_named = true;
    take_facts(facts, runs[i], updates[i]);
  }
}

void JobFollower::settle(const Run& run, Progress& progress, RunNews& news) const {
  const bool is_active_in_slurm =
      is_slurm_job(run) && !run.end_confirmed && run.state.value != JobState::unstated;
  const bool nodes_are_done =
      run.was_seen_to_end() || std::ranges::none_of(run.stays, &RunStay::is_running);
  if (progress.is_on_a_node || is_active_in_slurm || !(run.end_confirmed || nodes_are_done))
    return progress.over_since.reset();
  if (!progress.over_since) progress.over_since = uptime();
  const Duration over_for = uptime() - *progress.over_since;
  if (over_for < delivery_time) return;
  news.settled = !run.settled;
  news.complete = run.end_confirmed || !is_slurm_job(run) || over_for >= longest_wait_for_slurm;
}

}  // namespace joulepod
