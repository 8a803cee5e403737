#include "node/agent.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include "node/agent_metrics.hpp"
#include "node/dead_jobs.hpp"
#include "node/job_control.hpp"
#include "node/job_folders.hpp"
#include "node/requests.hpp"
#include "node/server_link.hpp"
#include "os/local_socket.hpp"
#include "os/signals.hpp"

namespace joulepod {
namespace {

/// However fast files change, the journal is not written more often than this for it.
constexpr Duration least_pause = 0.1 * units::s;

class Agent {
 public:
  Agent(Config config, const Signals& signals) : local_(std::move(config)), signals_(signals) {}

  /// Returns the signal that stopped it.
  Result<int> run() {
    const Folder state = TRY(local_.storage.folder());
    const auto only_agent = state.lock("agent.lock", {});
    if (!only_agent) return failure("cannot start: {}", only_agent.error().message);
    LocalServer server = TRY(LocalServer::listen(state, agent_socket_name));
    ::inotify_add_watch(changes_.get(), config_.state_dir.c_str(), IN_MOVED_TO);
    if (config_.agent.listen) TRY(metrics_.listen(*config_.agent.listen));
    if (config_.server.url) dial_server();
    jobs_ = local_.storage.load().value_or(NodeState{}).jobs;
    tend();
    say(fmt::format("the agent of {} is running{}", config_.node_name,
                    config_.agent.listen ? ", with metrics at " + metrics_.url() : ""));

    int signal = 0;
    while (signal == 0) {
      std::vector<pollfd> watched{
          {signals_.fd(), POLLIN, 0}, {changes_.get(), POLLIN, 0}, {news_.get(), POLLIN, 0}};
      server.add_watched(watched);
      const Duration wait = next_tend_ - uptime();
      ::poll(watched.data(), watched.size(),
             poll_milliseconds(server.has_callers() ? std::min(wait, units::s) : wait));
      if (watched[0].revents != 0) signal = static_cast<int>(signals_.next().ssi_signo);
      if (drain_changes()) next_tend_ = std::min(next_tend_, last_tend_ + least_pause);
      if (eventfd_t count = 0; ::eventfd_read(news_.get(), &count) == 0) next_tend_ = {};
      server.serve([&](const std::string& line, const ucred& peer) { return answer(line, peer); });
      if (uptime() >= next_tend_) tend();
    }
    if (signal != SIGHUP) tend(/*stopping=*/true);
    state.remove(agent_socket_name);
    return signal;
  }

 private:
  void say(const std::string& line) {
    static_cast<void>(write_all(STDERR_FILENO, printable(line) + '\n'));
    local_.storage.log(line);
  }

  void dial_server() {
    const auto usage = [this](std::int64_t row, int most) -> Result<UsagePage> {
      Ledger ledger = TRY(Ledger::open(ledger_path(config_), Ledger::Access::read));
      return usage_after(ledger, row, most);
    };
    link_.emplace(config_.server, config_.node_name,
                  ServerLink::Callbacks{usage, [this] { ::eventfd_write(news_.get(), 1); },
                                        [this](const std::string& line) { say(line); }});
  }

  bool drain_changes() {
    std::array<char, 4096> events{};
    bool any = false;
    while (::read(changes_.get(), events.data(), events.size()) > 0) any = true;
    return any;
  }

  std::string answer(const std::string& line, const ucred& peer) {
    const Watchdog watchdog(3 * config_.timeout);
    return answer_job_request(local_.node, line,
                              {peer.uid, peer.pid, peer.uid == 0 || peer.uid == ::geteuid(), true});
  }

  void tend(bool stopping = false) {
    const std::set<std::string> dead = finder_.find(jobs_);
    const bool sample = stopping || uptime() >= next_sample_;
    if (sample) local_.hardware.ask_bmc();
    const Watchdog watchdog(3 * config_.timeout);
    const auto report =
        local_.node.update({.all_gpus = true, .meter = sample}, [&](NodeView& view) {
          for (NodeJob& job : view.state.jobs) {
            // With no agent to tell, such a run could not give its GPUs back.
            if (dead.contains(job.stay.key()) || (stopping && job.through_agent)) {
              finish_job(view.state, job, Ending::estimated);
            }
          }
          follow_profile_files(view);
          // With no server in the config, only an earlier one's ceiling lingers.
          if (!link_) adopt_policy(view, {});
          if (const auto policy = link_ ? link_->new_policy() : std::nullopt)
            adopt_policy(view, *policy);
          // Its own writes are no news, and any other writer's up to here have been read.
          drain_changes();
          return Result<void>{};
        });
    const NodeReport seen =
        report ? *report
               : NodeReport{.node = config_.node_name, .failures = {report.error().message}};
    if (report) jobs_ = report->jobs;
    tell_new_failures(seen.failures);
    watch_job_folders(seen);
    schedule(seen, sample);
    metrics_.show(seen, link_ ? std::optional(link_->connected()) : std::nullopt);
    if (link_) link_->show(seen);
  }

  void tell_new_failures(const std::vector<std::string>& failures) {
    for (const std::string& each : failures) {
      if (std::ranges::count(failures_, each) == 0) say(each);
    }
    failures_ = failures;
  }

  void watch_job_folders(const NodeReport& report) {
    // A watch goes when its folder does.
    for (const NodeJob& job : report.jobs) {
      ::inotify_add_watch(changes_.get(), (config_.slurm.jobs_directory + '/' + job.id()).c_str(),
                          IN_CLOSE_WRITE | IN_DONT_FOLLOW);
    }
  }

  void schedule(const NodeReport& report, bool sampled) {
    const bool busy = !report.jobs.empty();
    const bool holding = report.policy.ceiling.in_force() ||
                         std::ranges::any_of(report.gpus, [](const GpuStatus& gpu) {
                           return gpu.wanted != gpu.baseline;
                         });
    const bool active = busy || holding || !failures_.empty();
    const Instant now = wall_clock();
    const Duration to_next_bucket =
        floor_to(now, config_.meter.bucket) + config_.meter.bucket - now;
    last_tend_ = uptime();
    if (sampled) next_sample_ = last_tend_ + to_next_bucket + 0.005 * units::s;
    if (busy) next_sample_ = std::min(next_sample_, last_tend_ + config_.meter.interval);
    next_tend_ =
        active ? std::min(next_sample_, last_tend_ + config_.agent.interval) : next_sample_;
    // After a failure, starting NVML afresh is what finds a GPU or a driver that has come back.
    if (!(busy || holding) || !failures_.empty()) local_.hardware.release_gpus();
  }

  LocalNode local_;
  const Config& config_ = local_.config;
  const Signals& signals_;
  DeadJobFinder finder_{config_};
  /// As the last pass left them.
  std::vector<NodeJob> jobs_;
  Descriptor changes_{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::vector<std::string> failures_;
  /// As uptimes.
  Duration last_tend_;
  Duration next_tend_;
  Duration next_sample_;
  AgentMetrics metrics_;
  /// Written when the server has a new policy.
  Descriptor news_{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  std::optional<ServerLink> link_;
};

}  // namespace

Result<void> run_agent(const NodeSettings& settings, const std::optional<ListenAddress>& listen) {
  const Signals signals{SIGTERM, SIGINT, SIGHUP};
  Config config = TRY(load_config(settings));
  const auto with_flags = [&] {
    Config own = config;
    if (listen) own.agent.listen = listen;
    return own;
  };
  while (TRY(Agent(with_flags(), signals).run()) == SIGHUP) {
    auto changed = load_config(settings);
    if (changed) config = std::move(*changed);
    if (!changed) fmt::print(stderr, "the old config stays: {}\n", changed.error().message);
  }
  return {};
}

}  // namespace joulepod
