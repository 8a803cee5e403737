#include "apps/cli/submission.hpp"

#include <cmath>

#include "base/os/process.hpp"
#include "operation/schedulers/slurm/local_time.hpp"
#include "planning/calibrate/run_rows.hpp"
#include "planning/plan/launch.hpp"
#include "planning/serving/launch.hpp"

namespace joulepod {
namespace {

/// --segment came with Slurm 24.05, and means something only under its block topology.
bool slurm_takes_segments() {
  const Result<Captured> topology = capture({{"scontrol", "show", "topology"}});
  if (!topology || !contains(topology->out, "BlockName=")) return false;
  const Result<Captured> version = capture({{"sbatch", "--segment=1", "--version"}});
  return version && version->status == 0;
}

std::vector<std::string> for_this_slurm(std::vector<std::string> options, Instant start) {
  std::erase_if(options, [](const std::string& word) {
    return word.starts_with("--segment=") && !slurm_takes_segments();
  });
  // sbatch reads a date in the user's time zone, and TZ=UTC would pass on to the job.
  for (std::string& word : options) {
    if (word.starts_with("--begin=")) word = "--begin=" + local_clock_time(start);
  }
  return options;
}

/// For one of `tasks` that share the work evenly.
template <class AnyJob>
JobEstimate task_estimate(const RequestFor<AnyJob>& request, const Outcome& outcome,
                          const Contender& whole, Duration shortest, int tasks) {
  const double share = 1.0 / tasks;
  JobEstimate estimate{.start = outcome.period.begin,
                       .duration = outcome.period.length(),
                       .shortest = shortest,
                       .longest = whole.longest,
                       .it_energy = share * outcome.footprint.it,
                       .facility_energy = share * outcome.footprint.facility,
                       .gpus = whole.gpus / tasks,
                       .gpu = request.cluster.system.gpu.name,
                       .profile = std::string(name_of(whole.profile)),
                       .calibrated = request.calibration.file().has_value()};
  if (outcome.footprint.carbon) estimate.carbon = share * *outcome.footprint.carbon;
  if (outcome.period.begin > request.goal.earliest) estimate.earliest_start = request.goal.earliest;
  return estimate;
}

std::vector<std::string> replica_variables(const InferenceJob& job, const Deployment& deployment) {
  const ServingLayout& layout = deployment.setup->replica.layout();
  const std::vector<EngineLaunch> launches = engine_launch(*deployment.setup);
  std::vector<std::string> variables{"JOULEPOD_ENGINE_COMMAND=" + launches.front().command};
  std::vector<std::string> roles;
  std::vector<std::string> gpus;
  for (const EngineLaunch& launch : launches) {
    const bool prefills = launch.role == "prefill";
    const char* pool = prefills ? "PREFILL" : "DECODE";
    // A shell does not remove the quotes inside a variable that it expands.
    variables.push_back(fmt::format("JOULEPOD_{}_FLAGS={}", launch.role.empty() ? "ENGINE" : pool,
                                    replace_all(join(launch.flags, " "), "'", "")));
    const auto workers = static_cast<std::size_t>(launch.workers);
    roles.insert(roles.end(), workers, launch.role);
    gpus.insert(gpus.end(), workers,
                std::to_string((prefills ? layout.prefill : layout.worker).gpus()));
  }
  if (layout.has_pools()) {
    variables.push_back("JOULEPOD_WORKER_ROLES=" + join(roles, " "));
    variables.push_back("JOULEPOD_WORKER_GPUS=" + join(gpus, " "));
  }
  variables.push_back(fmt::format("JOULEPOD_REPLICAS={}", deployment.replicas));
  if (job.requests) {
    variables.push_back(fmt::format("JOULEPOD_REQUESTS_PER_REPLICA={:.0f}",
                                    std::ceil(*job.requests / deployment.replicas)));
  }
  return variables;
}

}  // namespace

Submission submission_of(const PlanRequest& request, const PlanOutcome& outcome, Instant now) {
  const Option& option = outcome.option;
  Submission submission{
      for_this_slurm(sbatch_options(outcome, request.cluster, now), outcome.period.begin)};
  submission.estimate = task_estimate(request, outcome, option.contender(), option.shortest, 1);
  if (const auto& layout = option.configuration.layout) {
    const StepTime& step = option.configuration.step;
    submission.environment = {
        launch_variable(launch_of(request.job, *layout, request.cluster, step.steps_factor))};
    submission.estimate.run = planned_run_text(request.job, request.cluster, *layout, step.total());
  }
  return submission;
}

Submission submission_of(const ServingRequest& request, const ServingOutcome& outcome,
                         Instant now) {
  const Deployment& deployment = outcome.deployment;
  Submission submission{
      for_this_slurm(sbatch_options(outcome, request, now), outcome.period.begin)};
  submission.estimate = task_estimate(request, outcome, deployment.contender(), deployment.shortest,
                                      deployment.replicas);
  submission.estimate.inference = true;
  submission.environment = replica_variables(request.job, deployment);
  submission.tasks = deployment.replicas;
  submission.is_service = request.job.demand.has_value();
  return submission;
}

}  // namespace joulepod
