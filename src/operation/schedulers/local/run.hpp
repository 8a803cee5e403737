#pragma once

#include "base/os/supervise.hpp"
#include "operation/governor/node_governor.hpp"
#include "operation/node/activity_sampler.hpp"
#include "operation/schedulers/local/job_requests.hpp"

namespace joulepod {

/// Python holds its output back when that goes to a pipe.
inline constexpr const char* unbuffered_python = "PYTHONUNBUFFERED=1";

struct RunCommand {
  std::vector<std::string> words;
  /// Keeps stdout free for the receipt.
  bool output_to_stderr = false;
};

struct RunOutcome {
  /// The command's own, or 1 if that is 0 and a GPU could not be restored.
  int status = 0;
  NodeJob job;
  /// Holds the ledger that has the job.
  std::string state_dir;
  NodeReport begun;
};

/// Called with each warning for the user, as it arises.
using Warn = std::function<void(const std::string&)>;

/// A `joulepod run` on this node, from its entry in the journal to the restore. The entry names
/// this process, so if that is killed, the next pass over the node ends the job.
class LocalRun {
 public:
  LocalRun(NodeConfig config, const WasteConfig& waste, JobRequest request, Warn warn)
      : local_(std::move(config)),
        sampler_(local_, waste),
        request_(std::move(request)),
        warn_(std::move(warn)) {}

  Result<NodeReport> begin(const RunCommand& command);
  /// Runs the command as the user who asked, and meters it. The caller may add to the task first.
  [[nodiscard]] Supervisor::Task task_for(const RunCommand& command);
  /// From here on the job is governed, unless the agent does that.
  void govern(const GovernorConfig& config, const NodeReport& begun);
  Result<NodeReport> change_profile(const ProfileName& profile);
  /// Meters and samples where that is due, and returns the uptime at which it next is.
  Duration watch();
  /// Meters up to this moment.
  Result<void> read_meter();
  /// For a caller that has no command to write the run's progress file.
  Result<void> write_progress(const JobProgress& done);
  /// Whether every GPU was restored.
  bool end();

  Supervisor& supervisor() { return supervisor_; }
  LocalNode& local() { return local_; }
  [[nodiscard]] const NodeJob& job() const { return job_; }
  [[nodiscard]] std::string progress_file() const;
  /// As of the last `read_meter`, or of the end.
  [[nodiscard]] ClaimEnergy energy_of(const Claim& claim) const;

 private:
  void follow_own_gpus(std::vector<NodeJob> jobs);

  Supervisor supervisor_;
  LocalNode local_;
  ActivitySampler sampler_;
  std::optional<NodeGovernor> governor_;
  Duration next_meter_;
  JobRequest request_;
  Warn warn_;
  NodeJob job_;
};

/// How a `run` watches its command.
struct RunWatch {
  WasteConfig waste;
  GovernorConfig governor;
  /// Of the lines that show its progress.
  std::vector<StepFormat> step_formats;
  /// The user has said what those lines look like, so they are read under any profile.
  bool has_pattern = false;
};

/// Applies the profile, runs the command, and restores.
Result<RunOutcome> run_under_profile(NodeConfig config, const RunWatch& watch, JobRequest request,
                                     const RunCommand& command, const Warn& warn);

/// Refuses a --gpus, or without one a CUDA_VISIBLE_DEVICES, that names no GPU.
Result<void> check_some_gpu_is_named(const OptionalSetting& gpus);

/// Where a user with no right to the node's state keeps what `run --observe` measures.
std::string personal_state_dir();

}  // namespace joulepod
