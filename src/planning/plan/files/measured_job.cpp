#include "planning/plan/files/measured_job.hpp"

#include "planning/calibrate/run_rows.hpp"
#include "planning/plan/files/job_file.hpp"
#include "planning/plan/layout_search.hpp"

namespace joulepod {

Result<ModelledJob> measured_job(const std::string& path, const HardwareSettings& hardware,
                                 std::optional<int> gpus, Warnings& warnings) {
  const TrainingConstants built_in = TRY(load_training_constants());
  PlanSettings plan{.hardware = hardware};
  Job job = TRY(read_job_file(TRY(TomlTable::read(path)), plan, built_in, warnings));
  // The fit starts from the built-in figures, and the file that the job names may not exist yet.
  plan.hardware.calibration.reset();
  if (!std::holds_alternative<ModelledStep>(job.step)) {
    return bad_input("{}: it gives a step_time, so there is no model to correct; change that key",
                     path);
  }
  if (gpus) job.gpus = {*gpus, *gpus};
  if (job.gpus.least != job.gpus.most) {
    return bad_input("{}: gpus is a range; add --gpus with the count that it ran on",
                     job.place_of("gpus"));
  }
  const Cluster cluster = TRY(cluster_of(plan.hardware, job, warnings));
  const Configuration fastest =
      TRY(search_or_trust_pins(job, cluster, built_in, warnings)).configurations.front();
  const LayoutPins& pins = std::get<ModelledStep>(job.step).pins;
  const bool recompute_guessed = !pins.recompute && fastest.layout->recompute != Recompute::none;
  if (!pins.state_a_layout() || recompute_guessed) {
    warnings.push_back(fmt::format("taking it that {} ran as {}; if not, say how in [layout]",
                                   job.name, describe(*fastest.layout)));
  }
  return ModelledJob{job, planned_run(job, cluster, *fastest.layout, fastest.step.total()),
                     fastest.step};
}

}  // namespace joulepod
