#include "node/run.hpp"

#include "os/supervise.hpp"

namespace joulepod {
namespace {

std::vector<std::string> variables_for(const NodeJob& job, const JobRequest& request) {
  std::vector<std::string> variables{"JOULEPOD_JOB=" + job.id(), "JOULEPOD_PROFILE=" + job.applied};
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

Result<RunOutcome> run_under_profile(Config config, JobRequest request, const RunCommand& command,
                                     const std::function<void(const std::string&)>& tell) {
  const Supervisor supervisor;
  LocalNode local(std::move(config));
  request.action = JobAction::begin_run;
  request.job_id = enclosing_job_id();
  request.visible_gpus = environment("CUDA_VISIBLE_DEVICES").value_or("");
  request.name = file_name(command.words.front());
  if (can_write_folder(local.config.state_dir)) local.hardware.ask_bmc();
  auto begun = submit_job_request(local, request);
  if (!begun && request.observe && !can_write_folder(local.config.state_dir)) {
    local.config.state_dir = personal_state_dir();
    begun = submit_job_request(local, request);
  }
  const NodeReport report = TRY(std::move(begun));
  const NodeJob& job = *std::ranges::find(report.jobs, report.job_id, &NodeJob::id);
  std::set<std::string> told(report.failures.begin(), report.failures.end());
  told.insert(job.reasons.begin(), job.reasons.end());
  std::ranges::for_each(told, tell);
  if (request.dry_run) return RunOutcome{0, job, local.config.state_dir, report};

  const auto sample = [&] {
    if (!can_write_folder(local.config.state_dir)) return;
    local.hardware.ask_bmc();
    // A pass that fails leaves its interval to the next.
    static_cast<void>(
        local.node.update({.observe = request.observe, .meter = true}, [&](NodeView& view) {
          for (const Claim& claim : job.claims) view.state.unsettled.insert(claim.gpu);
          return Result<void>{};
        }));
  };
  const auto status =
      supervisor.run({command.words, asking_user(), variables_for(job, request),
                      local.config.meter.interval, sample, command.output_to_stderr});

  request.action = JobAction::end_run;
  request.job_id = job.id();
  const auto ended = submit_job_request(local, request);
  bool restored = ended.has_value();
  if (!ended) tell(ended.error().message);
  if (ended) {
    std::ranges::for_each(ended->failures, tell);
    restored = std::ranges::all_of(ended->gpus, [&](const GpuStatus& gpu) {
      return request.observe || (gpu.applied == gpu.wanted && !gpu.error);
    });
  }
  const int own_status = TRY(Result<int>(status));
  return RunOutcome{own_status == 0 && !restored ? 1 : own_status, job, local.config.state_dir,
                    report};
}

}  // namespace joulepod
