#include "operation/agent/agent.hpp"

#include <poll.h>

#include "base/formats/record.hpp"
#include "base/os/background.hpp"
#include "base/os/file_watch.hpp"
#include "base/os/local_socket.hpp"
#include "base/os/signals.hpp"
#include "base/os/users.hpp"
#include "operation/agent/agent_metrics.hpp"
#include "operation/agent/agent_pass.hpp"
#include "operation/agent/dead_jobs.hpp"
#include "operation/agent/ledger_upkeep.hpp"
#include "operation/agent/query_workers.hpp"
#include "operation/agent/seen_work.hpp"
#include "operation/agent/server_link.hpp"
#include "operation/agent/waste_orders.hpp"
#include "operation/governor/node_governor.hpp"
#include "operation/ledger/store.hpp"
#include "operation/node/activity_sampler.hpp"
#include "operation/node/host_sensors.hpp"
#include "operation/node/job_folder_layout.hpp"
#include "operation/node/job_folders.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/steering.hpp"
#include "operation/node/user_query.hpp"
#include "operation/schedulers/local/job_requests.hpp"

namespace joulepod {
namespace {

/// The least time between passes that file changes trigger, which limits writes to the journal.
constexpr Duration min_pass_interval = 0.1 * units::s;

/// Slow work, such as reading the BMC or running Slurm's commands, is done on background threads,
/// so that it never delays lowering a cap.
class Agent {
 public:
  Agent(const AgentSetup& setup, const Signals& signals, AgentMetrics& metrics,
        QueryWorkers& queries)
      : setup_(setup), local_(setup.node), signals_(signals), metrics_(metrics), queries_(queries) {
    local_.hardware.expect_every_gpu();
  }

  /// Returns the signal that stopped it.
  Result<int> run() {
    const auto instance_lock = local_.storage.runtime_folder().and_then(
        [](const Folder& folder) { return folder.lock("agent.lock", {}); });
    if (!instance_lock) return failure("cannot start: {}", instance_lock.error().message);
    if (setup_.server.url) start_server_link();
    if (setup_.watch_jobs) {
      job_watch_ = setup_.watch_jobs({.wake = [this] { wakeup_.raise(); },
                                      .log = [this](const std::string& line) { log(line); }});
    }
    run_pass();
    log_privacy_failure(follow_private_data(config_));

    bool announced = false;
    int signal = 0;
    while (signal == 0) {
      signal = wait_for_work();
      if (socket_) {
        socket_->serve([&](const std::string& line, const ucred& peer, const Descriptor& socket) {
          return is_user_query(line) ? start_query(line, peer, socket) : answer(line, peer);
        });
      }
      queries_.reap();
      check_private_data();
      if (uptime() >= schedule_.next_sample && !bmc_.started())
        bmc_.start([this] { return read_bmc(config_.meter); });
      sample_activity();
      govern();
      if (uptime() >= schedule_.next_pass || bmc_.ready() || sampler_.has_clock_to_lift() ||
          waste_orders_.has_answers() || (job_watch_ && job_watch_->has_news()))
        run_pass();
      // The first sample sets `next_sample`, so the agent is announced only once it is metering.
      if (schedule_.next_sample > Duration{} && !announced) {
        announced = true;
        announce();
      }
    }
    ledger_.stop_pruning();
    if (signal != SIGHUP) stop();
    if (const auto state = local_.storage.folder()) state->remove(agent_socket_name);
    return signal;
  }

 private:
  void log(const std::string& line) {
    static_cast<void>(write_all(STDERR_FILENO, printable(line) + '\n'));
    local_.storage.log(line);
  }

  void announce() {
    log(fmt::format("the agent of {} is running{}", config_.node_name,
                    metrics_.url().empty() ? "" : ", with metrics at " + metrics_.url()));
  }

  void start_server_link() {
    link_.emplace(
        setup_.server, config_.node_name,
        ServerLink::Callbacks{
            .usage_after = [this](const UsageCursor& after,
                                  int most) { return ledger_.usage_after(after, most); },
            .wake = [this] { wakeup_.raise(); },
            .log = [this](const std::string& line) { log(line); },
            .keep_contact =
                [this](const Contact& contact) { return local_.storage.save_contact(contact); },
        });
  }

  /// Returns the signal that came, or 0.
  int wait_for_work() {
    std::vector<pollfd> watched{
        {signals_.fd(), POLLIN, 0}, {changes_.fd(), POLLIN, 0}, {wakeup_.fd(), POLLIN, 0}};
    if (socket_) socket_->add_watched(watched);
    Duration until = schedule_.next_pass;
    if (!bmc_.started()) until = std::min(until, schedule_.next_sample);
    until = std::min(until, sampler_.next_sample().value_or(until));
    until = std::min(until, governor_.next_due().value_or(until));
    if (socket_ && socket_->has_callers()) until = std::min(until, uptime() + units::s);
    ::poll(watched.data(), watched.size(), poll_milliseconds(until - uptime()));

    if (others_changed_files())
      schedule_.next_pass = std::min(schedule_.next_pass, last_pass_ + min_pass_interval);
    wakeup_.clear();
    if (dead_jobs_.ready()) events_.dead_jobs = dead_jobs_.take();
    if (notifier_.ready()) std::ranges::for_each(notifier_.take(), [&](auto& line) { log(line); });
    send_notices();
    if (const auto pruned = ledger_.prune_if_due(link_ && link_->connected()); !pruned)
      log(pruned.error().message);
    if (!events_.dead_jobs.empty() || (link_ && link_->take_wakeup())) schedule_.next_pass = {};
    return watched[0].revents == 0 ? 0 : static_cast<int>(signals_.next().ssi_signo);
  }

  /// Ignores the activity log, and the contact file: the link rewrites that at each reply, and
  /// wakes the agent itself when a pass is needed.
  bool others_changed_files() {
    std::set<std::string> names = changes_.take_names();
    names.erase(LocalStorage::contact_name);
    names.erase(LocalStorage::activity_name);
    return !names.empty();
  }

  std::string answer(const std::string& line, const ucred& peer) {
    const Watchdog watchdog(3 * config_.timeout);
    const bool privileged = peer.uid == 0 || peer.uid == ::geteuid();
    return answer_job_request(local_.node, line,
                              {.uid = peer.uid,
                               .pid = peer.pid,
                               .privileged = privileged,
                               .through_agent = true,
                               .may_run_outside_jobs = is_listed(setup_.agent.run_users, peer.uid,
                                                                 user_with(peer.uid).name),
                               .sees_only_own_jobs = !privileged && jobs_are_private(config_)});
  }

  std::string start_query(const std::string& line, const ucred& peer, const Descriptor& socket) {
    const auto started = queries_.start(line, peer.uid, socket);
    return started ? "" : compact(to_record(QueryReply{.error = started.error().message}));
  }

  /// Runs in the background, since slurm.conf may be on a slow file server.
  void check_private_data() {
    if (privacy_.ready()) log_privacy_failure(privacy_.take());
    if (privacy_.started() || uptime() < next_privacy_check_) return;
    next_privacy_check_ = uptime() + setup_.agent.interval;
    privacy_.start([this] { return follow_private_data(config_); });
  }

  void log_privacy_failure(const Result<void>& followed) {
    const std::string message = followed ? "" : followed.error().message;
    if (!followed && message != privacy_failure_) log(message);
    privacy_failure_ = message;
  }

  void stop() {
    // While the server is unreachable, give up the lease now. A stopped agent could not lower its
    // caps to the node's even share when the lease ran out.
    const bool is_cut_off = link_ && !link_->connected();
    link_.reset();
    if (auto contact = local_.storage.contact(); contact && is_cut_off) {
      contact->leased_until = {};
      static_cast<void>(local_.storage.save_contact(*contact));
    }
    events_.stopping = true;
    run_pass();
  }

  void sample_activity() {
    const std::optional<Duration> due = sampler_.next_sample();
    if (!due || uptime() < *due) return;
    const Watchdog watchdog(3 * config_.timeout);
    const Result<void> sampled = sampler_.sample_if_due();
    const std::string message = sampled ? "" : "activity is unknown: " + sampled.error().message;
    if (!sampled && message != sampling_failure_) log(message);
    sampling_failure_ = message;
  }

  NodeGovernor::Sources governor_sources() {
    NodeGovernor::Sources sources{
        .is_own = &NodeJob::relies_on_agent,
        .progress = [this](const NodeJob& job) { return read_progress(config_, job); }};
    if (setup_.server.url)
      sources.plans = [this] { return link_ ? link_->job_plans() : std::vector<JobPlan>{}; };
    return sources;
  }

  void govern() {
    const std::optional<Duration> due = governor_.next_due();
    if (!due || uptime() < *due) return;
    const Watchdog watchdog(3 * config_.timeout);
    // The pass that follows tells the server of the new settings and plans.
    if (governor_.act_if_due())
      schedule_.next_pass = std::min(schedule_.next_pass, last_pass_ + min_pass_interval);
  }

  WasteEvents waste_events() {
    return {.answered = waste_orders_.take_answers(),
            .wide_jobs = link_ ? link_->wide_jobs() : std::vector<WideJob>{},
            .holds_back = events_.stopping || !setup_.waste.enabled || config_.mistake ||
                          !failures_.empty() || !sampling_failure_.empty()};
  }

  void follow_job_watch(NodeView& view) {
    if (!job_watch_) return;
    if (events_.stopping) return job_watch_->leave(view);
    job_watch_->follow(view);
  }

  void run_pass() {
    const bool sample = bmc_.ready();
    if (sample) local_.hardware.take_bmc_reading(bmc_.take());
    // With no server in the config, an empty policy drops the profiles of an earlier server. Its
    // budget caps stay, since they have the higher serial.
    events_.policy = link_ ? link_->new_policy() : std::nullopt;
    events_.suspensions = link_ ? link_->suspensions() : std::nullopt;
    if (!setup_.server.url) events_.policy = NodePolicy{};
    const Pass pass{.all_gpus = true, .meter = sample || events_.stopping, .may_lack_gpus = true};
    const Watchdog watchdog(3 * config_.timeout);
    const WasteEvents waste = waste_events();
    WasteDecision decision;
    Result<NodeReport> outcome = local_.node.update(pass, [&](NodeView& view) {
      std::ranges::move(apply_agent_events(view, events_), std::back_inserter(notices_));
      follow_job_watch(view);
      follow_profile_files(view);
      set_agent(view.state, events_.stopping ? std::nullopt : identify_process(::getpid()));
      decision = respond_to_waste(view, setup_.waste, waste);
      if (const auto replaced = ledger_.replace_if_damaged()) log(*replaced);
      // Discard the queued inotify events, since this pass has already read those changes.
      changes_.take_names();
      return Result<void>{};
    });
    if (job_watch_) job_watch_->finish_pass();
    if (outcome) governor_.follow(*outcome);
    NodeReport report = report_of(std::move(outcome));
    events_.dead_jobs.clear();
    for (const WasteAction& action : decision.actions) log(describe(action));
    waste_orders_.send(std::move(decision.orders));
    sampler_.follow(report.jobs);

    // An open driver blocks GPU resets and MIG changes. After a failure, starting it afresh is
    // what finds a GPU or a driver that has come back.
    if (std::ranges::none_of(report.jobs, &NodeJob::has_gpus) || !report.failures.empty())
      local_.hardware.release_gpus();

    if (const auto listening = ensure_socket(); !listening)
      report.failures.push_back(listening.error().message);
    if (config_.mistake)
      report.failures.emplace_back("its config has a mistake; see joulepod doctor there");
    log_new_failures(report.failures);
    watch_files(report);
    start_dead_job_check(report.jobs);
    send_notices();
    last_pass_ = uptime();
    schedule_.plan(report, sample, config_.meter, setup_.agent.interval, this_moment());
    metrics_.update(report, sampler_.latest(),
                    link_ ? std::optional(link_->connected()) : std::nullopt);
    if (!link_) return;
    AgentReport sent = agent_report(report);
    add_seen_work(sampler_.latest(), sent);
    if (!events_.stopping) sent.plan_offers = governor_.plan_offers();
    link_->set_report(std::move(sent));
  }

  [[nodiscard]] NodeReport report_of(Result<NodeReport> outcome) const {
    if (outcome) return std::move(*outcome);
    return {.node = config_.node_name, .failures = {outcome.error().message}, .uptime = uptime()};
  }

  /// Creates the socket, and does so again if it was removed with the state folder, as in an image
  /// sync.
  Result<void> ensure_socket() {
    const Folder state = TRY(local_.storage.folder());
    const auto file = state.status_of(agent_socket_name);
    if (socket_ && file && file->st_ino == socket_inode_) return {};
    socket_ = TRY(LocalServer::listen(state, agent_socket_name));
    if (const auto made = state.status_of(agent_socket_name)) socket_inode_ = made->st_ino;
    return {};
  }

  void log_new_failures(const std::vector<std::string>& failures) {
    for (const std::string& each : failures) {
      if (std::ranges::count(failures_, each) == 0) log(each);
    }
    failures_ = failures;
  }

  /// inotify drops a watch when its file is deleted, so every pass adds the watches again.
  void watch_files(const NodeReport& report) {
    const auto runtime = local_.storage.runtime_folder();
    if (runtime) changes_.add(runtime->path(), IN_MOVED_TO);
    changes_.add(config_.state_dir + '/' + agent_socket_name, IN_ATTRIB | IN_DONT_FOLLOW);
    for (const NodeJob& job : report.jobs)
      changes_.add(job_folder_of(config_, job) + '/' + job_folder::profiles,
                   IN_CLOSE_WRITE | IN_DONT_FOLLOW);
  }

  void start_dead_job_check(const std::vector<NodeJob>& jobs) {
    if (jobs.empty() || dead_jobs_.started() || events_.stopping) return;
    dead_jobs_.start([this, jobs] { return finder_.find(jobs); });
  }

  void send_notices() {
    if (notices_.empty() || notifier_.started()) return;
    notifier_.start([this, notices = std::exchange(notices_, {})] {
      Warnings problems;
      for (const JobNotice& notice : notices) {
        const Scheduler& scheduler = *setup_.schedulers.at(notice.job.handle.scheduler);
        const auto sent = scheduler.notify_user(notice.job, "joulepod: " + notice.text);
        if (!sent)
          problems.push_back(fmt::format("job {} is not told of the power budget: {}",
                                         notice.job.job_id, sent.error().message));
      }
      return problems;
    });
  }

  const AgentSetup& setup_;
  LocalNode local_;
  const NodeConfig& config_ = local_.config;
  const Signals& signals_;
  AgentMetrics& metrics_;
  QueryWorkers& queries_;
  AgentSchedule schedule_;
  AgentEvents events_;
  ActivitySampler sampler_{local_, setup_.waste};
  NodeGovernor governor_{local_.node, local_.hardware, setup_.governor, governor_sources()};
  /// As uptimes.
  Duration last_pass_;
  Duration next_privacy_check_;
  std::string privacy_failure_;
  std::string sampling_failure_;
  std::vector<std::string> failures_;
  std::vector<JobNotice> notices_;
  FileWatch changes_;
  std::optional<LocalServer> socket_;
  ino_t socket_inode_ = 0;

  // Other threads use these. The threads are declared last, so that they are joined first.
  Wakeup wakeup_;
  DeadJobFinder finder_{setup_.schedulers, config_.node_name, setup_.agent.grace};
  LedgerUpkeep ledger_{config_, setup_.agent.retention, wakeup_};
  Background<std::optional<Power>> bmc_{wakeup_};
  Background<std::set<std::string>> dead_jobs_{wakeup_};
  Background<Warnings> notifier_{wakeup_};
  Background<Result<void>> privacy_{wakeup_};
  WasteOrders waste_orders_{setup_.schedulers, wakeup_};
  std::optional<ServerLink> link_;
  std::unique_ptr<JobWatch> job_watch_;
};

}  // namespace

Result<void> run_agent(const NodeSettings& settings,
                       const std::function<AgentSetup()>& read_setup) {
  const Signals signals{SIGTERM, SIGINT, SIGHUP};
  AgentSetup setup = read_setup();
  if (const std::optional<Error>& mistake = setup.node.mistake) {
    if (!has_budget_caps(setup.node)) return Failure(*mistake);
    fmt::print(stderr, "warning: {}; going on, since the node is under a power limit\n",
               mistake->message);
  }
  AgentMetrics metrics;
  TRY(metrics.listen(setup.agent.listen));
  QueryWorkers queries(settings);
  while (TRY(Agent(setup, signals, metrics, queries).run()) == SIGHUP) {
    AgentSetup changed = read_setup();
    if (changed.node.mistake) {
      fmt::print(stderr, "the old config stays: {}\n", changed.node.mistake->message);
      continue;
    }
    setup = std::move(changed);
    if (const auto moved = metrics.listen(setup.agent.listen); !moved)
      fmt::print(stderr, "the old listener stays: {}\n", moved.error().message);
  }
  return {};
}

}  // namespace joulepod
