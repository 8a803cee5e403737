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
  submission.estimate = {outcome.period.begin,
                         outcome.period.length(),
                         option.shortest,
                         option.longest,
                         outcome.footprint.it,
                         outcome.footprint.facility,
                         outcome.footprint.carbon,
                         option.configuration.gpus,
                         request.cluster.system.gpu.name,
                         std::string(name_of(option.profile))};
  submission.estimate.calibrated = request.calibration.has_value();
  if (const auto& layout = option.configuration.layout) {
    const StepTime& step = option.configuration.step;
    submission.environment = {"JOULEPOD_MEGATRON_FLAGS=" +
                              join(megatron_flags(request.job, *layout, step.steps_factor), " ")};
    submission.estimate.run = planned_run_text(request.job, request.cluster, *layout, step.total());
  }
  return submission;
}

}  // namespace joulepod
