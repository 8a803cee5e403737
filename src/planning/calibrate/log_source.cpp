#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "planning/calibrate/sources.hpp"

namespace joulepod {
namespace {

Result<LoggedSteps> read_logged_steps(const std::string& path, const PatternSettings& pattern) {
  StepReader reader(TRY(step_formats_of(pattern)));
  const std::vector<Duration> steps =
      reader.read(TRY(read_text_file(path, limits::data_file_bytes)).text);
  if (steps.empty() && pattern.pattern) {
    return bad_input(
        "{}: no line gives --pattern a time; put a group round it, as in 'took ([0-9.]+)'", path);
  }
  if (steps.empty()) {
    return bad_input(
        "{}: no step times of Megatron, NeMo, torchtitan or HF Trainer are in it; save stderr "
        "too, or describe the line with --pattern",
        path);
  }
  // The first step often includes compiling.
  const std::size_t warm_up = steps.size() > 3 ? 1 : 0;
  StepSummary summary = summarise_steps(std::span(steps).subspan(warm_up));
  summary.left_out += static_cast<int>(warm_up);
  return LoggedSteps{reader.format(), summary, reader.global_batch()};
}

}  // namespace

Result<void> calibrate_from_log(CalibrationContext& context) {
  const CalibrateSettings& settings = context.settings;
  const std::string& path = settings.log->text;
  const LoggedSteps logged = TRY(read_logged_steps(path, settings.steps));
  context.report.log = logged;
  if (!settings.job && settings.output) {
    return bad_input(
        "{}: a step takes {}, but a log does not say of what; add the job's file, as in: joulepod "
        "calibrate JOB.toml --log FILE",
        path, format(logged.steps.mean));
  }
  if (!settings.job) return {};

  std::optional<int> gpus;
  TRY(update(settings.gpus, integer_in(1, limits::gpus), gpus));
  ModelledJob modelled = TRY(context.job_on(gpus));
  const int batch = modelled.run.training.global_batch;
  if (logged.global_batch.value_or(batch) != batch) {
    return bad_input("{}: its global batch is {}, but {} has {}; correct global_batch", path,
                     *logged.global_batch, settings.job->text, batch);
  }
  modelled.run.id = file_name(path);
  modelled.run.place = path;
  Profile profile = Profile::standard;
  TRY(update(settings.hardware.profile, parse_profile, profile));
  modelled.run.measured_step =
      logged.steps.mean * (modelled.step.total() / modelled.load_under(profile).step.total());
  return calibrate_from_runs(context, {modelled.run});
}

}  // namespace joulepod
