#include "operation/schedulers/local/run.hpp"

#include <fcntl.h>

#include "operation/node/job_folder_layout.hpp"
#include "operation/node/job_folders.hpp"
#include "operation/node/privacy.hpp"

namespace joulepod {
namespace {

constexpr Duration relay_interval = 0.2 * units::s;

std::vector<std::string> variables_for(const NodeJob& job, const JobRequest& request) {
  std::vector<std::string> variables{"JOULEPOD_JOB=" + job.id(), "JOULEPOD_PROFILE=" + job.applied};
  if (!job.has_gpus()) return variables;
  if (request.gpus.empty() && (request.visible_gpus.empty() || !job.parent.empty()))
    return variables;
  // CUDA may number GPUs otherwise than NVML does; by UUID, it gets those that were set.
  std::vector<std::string> uuids;
  uuids.reserve(job.claims.size());
  for (const Claim& claim : job.claims)
    uuids.push_back(claim.slice.empty() ? claim.gpu : claim.slice);
  variables.push_back("CUDA_VISIBLE_DEVICES=" + join(uuids, ","));
  return variables;
}

}  // namespace

std::string personal_state_dir() {
  const std::string home = environment("HOME").value_or(user_with(::geteuid()).home);
  // A home folder is often shared between nodes, and a journal cannot be.
  return environment("XDG_STATE_HOME").value_or(home + "/.local/state") + "/joulepod/" +
         short_host_name();
}

Result<void> check_some_gpu_is_named(const OptionalSetting& gpus) {
  const std::string list = gpus ? gpus->text : environment("CUDA_VISIBLE_DEVICES").value_or("all");
  if (!trim(list).empty() && !list.starts_with('-')) return {};
  return bad_input("{} names no GPU; write a list such as 0-3",
                   gpus ? "--gpus" : "CUDA_VISIBLE_DEVICES");
}

Result<NodeReport> LocalRun::begin(const RunCommand& command) {
  request_.action = JobAction::begin_run;
  request_.job_id = enclosing_job_id();
  request_.visible_gpus = environment("CUDA_VISIBLE_DEVICES").value_or("");
  if (request_.name.empty()) request_.name = file_name(command.words.front());
  if (may_change_node(local_.config)) local_.hardware.ask_bmc();
  if (!request_.dry_run) {
    if (const auto followed = follow_private_data(local_.config); !followed)
      warn_(followed.error().message);
  }
  auto begun = submit_job_request(local_, request_);
  if (!begun && request_.observe && !may_change_node(local_.config)) {
    local_.config.state_dir = personal_state_dir();
    begun = submit_job_request(local_, request_);
  }
  if (!begun) return begun;
  job_ = *std::ranges::find(begun->jobs, begun->job_id, &NodeJob::id);
  request_.job_id = job_.id();
  follow_own_gpus(begun->jobs);
  next_meter_ = uptime() + local_.config.meter.interval;
  std::set<std::string> warnings(begun->failures.begin(), begun->failures.end());
  warnings.insert(job_.reasons.begin(), job_.reasons.end());
  std::ranges::for_each(warnings, warn_);
  return begun;
}

/// Other jobs' GPUs are left to their own samplers, which hear sooner when those jobs end.
void LocalRun::follow_own_gpus(std::vector<NodeJob> jobs) {
  for (NodeJob& job : jobs)
    std::erase_if(job.claims, [&](const Claim& claim) { return !job_.has(claim.gpu); });
  std::erase_if(jobs, [](const NodeJob& job) { return job.claims.empty(); });
  sampler_.follow(std::move(jobs));
}

Duration LocalRun::watch() {
  // The agent does both for a user who may not.
  if (!may_change_node(local_.config)) return uptime() + local_.config.meter.interval;
  // Without a sample, the activity of that time is unknown.
  static_cast<void>(sampler_.sample_if_due());
  if (governor_) governor_->act_if_due();
  if (uptime() >= next_meter_) {
    local_.hardware.ask_bmc();
    // A pass that fails leaves its interval to the next.
    const auto report = local_.node.update(
        {.observe = request_.observe, .meter = true, .may_lack_gpus = true}, [&](NodeView& view) {
          for (const Claim& claim : job_.claims) view.state.pending.insert(claim.gpu);
          return Result<void>{};
        });
    if (report) follow_own_gpus(report->jobs);
    if (report && governor_) governor_->follow(*report);
    next_meter_ = uptime() + local_.config.meter.interval;
  }
  const std::optional<Duration> governed = governor_ ? governor_->next_due() : std::nullopt;
  return std::min(
      {next_meter_, sampler_.next_sample().value_or(next_meter_), governed.value_or(next_meter_)});
}

void LocalRun::govern(const GovernorConfig& config, const NodeReport& begun) {
  if (job_.relies_on_agent()) return;
  governor_.emplace(
      local_.node, local_.hardware, config,
      NodeGovernor::Sources{
          .is_own = [this](const NodeJob& job) { return job.id() == job_.id(); },
          .progress = [this](const NodeJob& job) { return read_progress(local_.config, job); }});
  governor_->follow(begun);
}

Supervisor::Task LocalRun::task_for(const RunCommand& command) {
  return {.words = command.words,
          .user = asking_user(),
          .environment = variables_for(job_, request_),
          .meanwhile = [this] { return watch(); },
          .output_to_stderr = command.output_to_stderr};
}

Result<NodeReport> LocalRun::change_profile(const ProfileName& profile) {
  request_.action = JobAction::set_profile;
  request_.profile = profile;
  return submit_job_request(local_, request_);
}

Result<void> LocalRun::read_meter() {
  request_.action = JobAction::meter_run;
  job_.energy_by_gpu = TRY(submit_job_request(local_, request_)).job_energy;
  return {};
}

std::string LocalRun::progress_file() const {
  return job_folder_of(local_.config, job_) + '/' + job_folder::progress;
}

Result<void> LocalRun::write_progress(const JobProgress& done) {
  const Descriptor file(::open(progress_file().c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!file) return system_failure("open " + progress_file());
  return write_all(file.get(), progress_line(done));
}

ClaimEnergy LocalRun::energy_of(const Claim& claim) const {
  const auto board = job_.energy_by_gpu.find(claim.gpu);
  if (board == job_.energy_by_gpu.end()) return {};
  // It may have several slices of one board.
  double held = 0;
  for (const Claim& each : job_.claims) held += each.gpu == claim.gpu ? each.share : 0;
  const double share = claim.share / held;
  ClaimEnergy energy{.host = share * board->second.host};
  if (board->second.gpu) energy.gpu = share * *board->second.gpu;
  return energy;
}

bool LocalRun::end() {
  request_.action = JobAction::end_run;
  const auto ended = submit_job_request(local_, request_);
  if (!ended) {
    warn_(ended.error().message);
    return false;
  }
  job_.energy_by_gpu = ended->job_energy;
  std::ranges::for_each(ended->failures, warn_);
  return std::ranges::all_of(
      ended->gpus, [&](const GpuStatus& gpu) { return request_.observe || gpu.in_sync(); });
}

Result<RunOutcome> run_under_profile(NodeConfig config, const RunWatch& watch, JobRequest request,
                                     const RunCommand& command, const Warn& warn) {
  LocalRun run(std::move(config), watch.waste, std::move(request), warn);
  const NodeReport begun = TRY(run.begin(command));
  RunOutcome outcome{.job = run.job(), .state_dir = run.local().config.state_dir, .begun = begun};
  if (begun.dry_run) return outcome;
  run.govern(watch.governor, begun);
  Supervisor::Task task = run.task_for(command);
  ProgressWriter progress(run.progress_file(), watch.step_formats);
  task.environment.push_back(
      fmt::format("{}={}", job_folder::progress_variable, run.progress_file()));
  ProgressRelay relay(environment(job_folder::progress_variable).value_or(""), task.user.uid);
  const auto relay_progress = [&] { relay.pass_on(read_progress(run.local().config, run.job())); };
  if (relay.is_open()) {
    task.meanwhile = [&] {
      relay_progress();
      return std::min(run.watch(), uptime() + relay_interval);
    };
  }
  // Reading the output puts a pipe between the command and its terminal, so it is done only where
  // it serves.
  const bool is_governed = !only_observes(run.job().kind) &&
                           watch.governor.covers(ProfileName::from_text(run.job().applied));
  if (is_governed || watch.has_pattern) {
    task.environment.emplace_back(unbuffered_python);
    task.watch = [&](std::string_view lines) {
      progress.take(lines);
      return true;
    };
  }
  const Result<int> status = run.supervisor().run(task);
  relay_progress();
  const bool restored = run.end();
  outcome.status = TRY(Result<int>(status));
  if (outcome.status == 0 && !restored) outcome.status = 1;
  return outcome;
}

}  // namespace joulepod
