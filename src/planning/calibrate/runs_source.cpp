#include "planning/calibrate/calibrated_model.hpp"
#include "planning/calibrate/run_rows.hpp"
#include "planning/calibrate/sources.hpp"
#include "planning/plan/layout_search.hpp"

namespace joulepod {
namespace {

/// A step that is further than this from the prediction is in another unit, or of another job.
constexpr double most_believed_factor = 20;

Result<void> report_runs(CalibratedModel& model, const SystemSpec& system,
                         const std::string& framework, Calibrating& work) {
  const CalibratedModel::Group& group = *TRY(model.group_of(system, framework));
  const std::string subject = fmt::format("{} on {}", framework, system.gpu.name);
  FitError error{"step time", subject};
  for (const TrainingRun& run : group.runs) {
    const TrainingConstants calibrated = TRY(model.constants_for(run));
    error.before.add(TRY(predict_run(run, work.built_in)).step.total() / *run.measured_step);
    error.after.add(TRY(predict_run(run, calibrated)).step.total() / *run.measured_step);
  }
  if (group.runs.size() > 1) {
    const std::vector<Duration> steps =
        TRY(held_out_steps(group.runs, model.linked_constants(system), group.fit));
    for (std::size_t i = 0; i < steps.size(); ++i) {
      error.held_out.add(steps[i] / *group.runs[i].measured_step);
    }
  }
  work.report.errors.push_back(error);

  const auto add = [&](const std::string& whose, const Correction& correction) {
    work.report.constants.push_back({whose, "compute_time_factor", 1, correction.compute});
    work.report.constants.push_back({whose, "transfer_time_factor", 1, correction.communication});
  };
  if (group.fit.jobs.size() == 1)
    add("the measured job", group.fit.correction_for(group.runs[0].training));
  add("other jobs of " + subject, group.fit.correction_for({}));
  return {};
}

}  // namespace

Result<void> take_runs(Calibrating& work, const std::vector<TrainingRun>& runs) {
  std::map<std::pair<std::string, std::string>, SystemSpec> groups;
  for (const TrainingRun& run : runs) {
    const Duration predicted = TRY(predict_run(run, work.built_in)).step.total();
    if (std::abs(std::log(*run.measured_step / predicted)) > std::log(most_believed_factor)) {
      return bad_input(
          "{}: the step took {:.3g} s, where about {:.3g} s is predicted; check that it is in "
          "seconds, and check the model, the batch and the GPU count",
          run.place, *run.measured_step / units::s, predicted / units::s);
    }
    groups.try_emplace({run.cluster.system.gpu.name, run.framework}, run.cluster.system);
  }
  TRY(store_runs(work.calibration, runs));
  CalibratedModel model(work.built_in, work.calibration);
  for (const auto& [key, system] : groups) TRY(report_runs(model, system, key.second, work));
  return {};
}

Result<void> take_runs_file(Calibrating& work) {
  const std::string& path = work.settings.runs->text;
  std::vector<TrainingRun> runs = TRY(read_runs(path, work.catalog, work.built_in, work.warnings));
  const auto untimed =
      std::erase_if(runs, [](const TrainingRun& run) { return !run.measured_step; });
  if (runs.empty()) {
    return bad_input("{}: no run has a step_s; add that column, with the seconds of one step",
                     path);
  }
  if (untimed > 0)
    work.warnings.push_back(fmt::format("{}: runs with no step_s, left out: {}", path, untimed));
  return take_runs(work, runs);
}

Result<RanJob> job_as_it_ran(Calibrating& work, std::optional<int> gpus) {
  const std::string& path = work.settings.job->text;
  PlanSettings plan{.hardware = work.settings.hardware};
  Job job = TRY(read_job_file(path, plan, work.built_in, work.warnings));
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
  const Cluster cluster = TRY(cluster_of(plan.hardware, job, work.warnings));
  const Configuration fastest =
      TRY(search_or_trust_pins(job, cluster, work.built_in, work.warnings)).configurations.front();
  const LayoutPins& pins = std::get<ModelledStep>(job.step).pins;
  const bool recompute_guessed = !pins.recompute && fastest.layout->recompute != Recompute::none;
  if (!pins.state_a_layout() || recompute_guessed) {
    work.warnings.push_back(fmt::format("taking it that {} ran as {}; if not, say how in [layout]",
                                        job.name, describe(*fastest.layout)));
  }
  return RanJob{job, planned_run(job, cluster, *fastest.layout, fastest.step.total()),
                fastest.step};
}

JobLoad RanJob::load_under(Profile profile) const {
  const PowerCurve& curve = run.cluster.system.gpu.curve;
  return job_load(job, step, run.layout.gpus(), run.cluster,
                  Pace(curve, throttle_for(profile, curve)));
}

}  // namespace joulepod
