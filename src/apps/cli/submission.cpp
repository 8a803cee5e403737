#include "apps/cli/submission.hpp"

#include "operation/schedulers/slurm/local_time.hpp"
#include "planning/calibrate/run_rows.hpp"
#include "planning/plan/launch.hpp"

namespace joulepod {

Submission submission_of(const PlanRequest& request, const PlanOutcome& outcome, Instant now) {
  const Option& option = outcome.option;
  Submission submission{sbatch_options(outcome, request.cluster, now)};
  // sbatch reads a date in the user's time zone, and TZ=UTC would pass on to the job.
  for (std::string& word : submission.options) {
    if (word.starts_with("--begin=")) word = "--begin=" + local_clock_time(outcome.period.begin);
  }
  submission.estimate = {.start = outcome.period.begin,
                         .duration = outcome.period.length(),
                         .shortest = option.shortest,
                         .longest = option.longest,
                         .it_energy = outcome.footprint.it,
                         .facility_energy = outcome.footprint.facility,
                         .carbon = outcome.footprint.carbon,
                         .gpus = option.configuration.gpus,
                         .gpu = request.cluster.system.gpu.name,
                         .profile = std::string(name_of(option.profile)),
                         .calibrated = request.calibration.file().has_value()};
  if (outcome.period.begin > request.goal.earliest)
    submission.estimate.earliest_start = request.goal.earliest;
  if (const auto& layout = option.configuration.layout) {
    const StepTime& step = option.configuration.step;
    submission.environment = {"JOULEPOD_MEGATRON_FLAGS=" +
                              join(megatron_flags(request.job, *layout, step.steps_factor), " ")};
    submission.estimate.run = planned_run_text(request.job, request.cluster, *layout, step.total());
  }
  return submission;
}

}  // namespace joulepod
