// Receipts give step times, for jobs whose work is known, and the power of GPUs and hosts.

#include "base/formats/human.hpp"
#include "model/hardware/gpu_model.hpp"
#include "model/hardware/plausible_curves.hpp"
#include "model/workload/run_prediction.hpp"
#include "planning/calibrate/run_rows.hpp"
#include "planning/calibrate/sources.hpp"

namespace joulepod {
namespace {

/// A job that is further than this from its prediction stopped early, or did other work.
constexpr double most_duration_factor = 3;
/// A job that drew less than this many times its GPUs' idle power hardly used them.
constexpr double least_busy_factor = 1.5;

struct PowerReading {
  Power predicted;
  Power measured;
  Duration gpu_time;
};
/// By the catalogue's name for the GPU.
using PowerReadings = std::map<std::string, std::vector<PowerReading>>;

bool all_measured(const std::set<Method>& methods) {
  return !methods.empty() && std::ranges::all_of(methods, is_measured);
}

/// Empty if it ran under several, or under one that the planner does not know.
std::optional<Profile> profile_of(const Receipt& receipt) {
  if (receipt.profiles.size() > 1) return std::nullopt;
  if (receipt.profiles.empty() || receipt.profiles.begin()->first.empty()) return Profile::standard;
  const auto profile = parse_profile(receipt.profiles.begin()->first);
  return profile ? std::optional(*profile) : std::nullopt;
}

/// Why its duration says nothing about the speed of its steps.
std::optional<std::string> why_untimed(const Receipt& receipt) {
  if (!ended_normally(receipt.state.value)) return "it is " + printable(receipt.state.text);
  if (!receipt.period || receipt.end_estimated) return "its end is not known";
  if (receipt.gpus < 1 || receipt.gpus != std::round(receipt.gpus)) return "it had no whole GPUs";
  if (!profile_of(receipt)) return "it did not run under one built-in profile";
  return std::nullopt;
}

/// A job whose work is known, and how long its run's step makes it.
struct KnownWork {
  RanJob ran;
  Duration duration;
  /// The part of that which is for checkpoints, where it is known.
  Duration pauses;
};

Result<KnownWork> work_in_job_file(const Receipt& receipt, Calibrating& work) {
  const RanJob ran = TRY(job_as_it_ran(work, static_cast<int>(receipt.gpus)));
  const JobLoad load = ran.load_under(*profile_of(receipt));
  return KnownWork{ran, load.duration(), load.phases.back().duration};
}

/// The estimate is a user's word, so a bad one costs only its own receipt.
Result<KnownWork> work_as_submitted(const Receipt& receipt, Calibrating& work) {
  const JobEstimate& estimate = *receipt.estimate;
  if (estimate.gpus != receipt.gpus || estimate.profile != name_of(*profile_of(receipt))) {
    return failure("it did not get the GPUs and the profile that were planned");
  }
  const auto run = read_planned_run(estimate.run, work.catalog, work.built_in);
  const auto predicted =
      run.and_then([&](const TrainingRun& planned) { return predict_run(planned, work.built_in); });
  if (!predicted) return failure("{}", predicted.error().message);
  return KnownWork{{Job{.steps = 1}, *run, predicted->step}, estimate.duration, {}};
}

/// The job at the speed that the receipt shows.
Result<TrainingRun> run_of_receipt(const Receipt& receipt, Calibrating& work,
                                   PowerReadings& gpu_power) {
  if (const auto why = why_untimed(receipt)) return failure("{}", *why);
  auto [ran, expected, pauses] =
      TRY(work.settings.job ? work_in_job_file(receipt, work) : work_as_submitted(receipt, work));
  const Duration took = receipt.period->end - receipt.period->begin;
  const Duration step = *ran.run.measured_step * ((took - pauses) / (expected - pauses));
  if (!(std::abs(std::log(step / ran.step.total())) < std::log(most_duration_factor))) {
    return failure("it ran for {}, where {} is predicted, so it did not do that job's work",
                   format(took), format(expected));
  }
  const JobLoad load = ran.load_under(*profile_of(receipt));
  if (all_measured(receipt.gpu_methods) && receipt.tally.gpu_energy()) {
    const Duration gpu_time = receipt.tally[Tally::gpu_s] * units::s;
    gpu_power[ran.run.cluster.system.gpu.name].push_back(
        {(load.mean_power() - load.host_power - load.network_power) / load.gpus,
         *receipt.tally.gpu_energy() / gpu_time, gpu_time});
  }
  ran.run.id = ran.run.place = "job " + printable(receipt.job_id);
  ran.run.measured_step = step;
  return ran.run;
}

/// For a receipt of unknown work, the prediction is the catalogue's usual job.
void add_power_readings(const Receipt& receipt, const Catalog& catalog, PowerReadings& gpu_power,
                        PowerReadings& host_power) {
  const Duration gpu_time = receipt.tally[Tally::gpu_s] * units::s;
  if (receipt.gpu_models.size() != 1 || gpu_time <= Duration{}) return;
  const GpuSpec* gpu = catalogued_gpu(catalog, *receipt.gpu_models.begin());
  if (gpu == nullptr) return;
  const auto energy = receipt.tally.gpu_energy();
  if (energy && all_measured(receipt.gpu_methods) && profile_of(receipt) == Profile::standard &&
      *energy / gpu_time > least_busy_factor * gpu->idle_power) {
    gpu_power[gpu->name].push_back({usual_job_power(gpu->curve), *energy / gpu_time, gpu_time});
  }
  const auto usual_host = model_of(catalog, gpu->name, {}).host_power;
  const auto host = receipt.tally.host_energy();
  if (usual_host && host > Energy{} && all_measured(receipt.host_methods)) {
    host_power[gpu->name].push_back({*usual_host, *host / gpu_time, gpu_time});
  }
}

/// The factor that makes the predicted energy of all the readings the measured one.
double fit_power_factor(const std::vector<PowerReading>& readings, FitError error,
                        Calibrating& work) {
  Energy predicted;
  Energy measured;
  for (const PowerReading& each : readings) {
    predicted += each.predicted * each.gpu_time;
    measured += each.measured * each.gpu_time;
  }
  for (const PowerReading& each : readings) {
    const double ratio = each.predicted / each.measured;
    error.before.add(ratio);
    error.after.add(ratio * (measured / predicted));
    if (readings.size() == 1) continue;
    error.held_out.add(ratio * ((measured - each.measured * each.gpu_time) /
                                (predicted - each.predicted * each.gpu_time)));
  }
  work.report.errors.push_back(error);
  return measured / predicted;
}

/// Receipts say nothing of how speed answers to a cap, so only the curve's power is scaled.
void scale_gpu_power(const GpuSpec& gpu, const std::vector<PowerReading>& readings,
                     Calibrating& work) {
  constexpr std::string_view source = "the built-in curve, with power scaled to receipts";
  if (std::ranges::any_of(work.calibration.curves, [&](const SiteCurve& curve) {
        return curve.gpu == gpu.name && !curve.source.starts_with(source);
      })) {
    work.warnings.push_back(
        fmt::format("{} has a sweep, which says more about its power than receipts do", gpu.name));
    return;
  }
  const double factor = fit_power_factor(readings, {"GPU power", gpu.name}, work);
  work.report.constants.push_back({gpu.name, "gpu_power_factor", 1, factor});
  for (const auto& [name, kind] : curve_work_names) {
    SiteCurve curve{gpu.name, kind, Knob::cap,
                    std::string(source) + (work.report.simulated ? " of simulated GPUs" : "")};
    for (int i = 0; i < PlausibleCurves::settings; ++i) {
      const Power cap = PlausibleCurves::share_at(i) * gpu.curve.limit;
      const OperatingPoint point = gpu.curve.operate(kind, {cap});
      curve.points.push_back(
          {cap / units::W, point.speed, std::min(factor * point.power, cap) / units::W});
    }
    work.calibration.put(curve);
  }
}

}  // namespace

Result<void> take_receipts(Calibrating& work, const std::vector<Receipt>& receipts) {
  std::vector<TrainingRun> runs;
  PowerReadings known_work;
  PowerReadings any_work;
  PowerReadings hosts;
  for (const Receipt& receipt : receipts) {
    work.report.simulated = work.report.simulated || receipt.tally[Tally::simulated_rows] > 0;
    if (!receipt.nested) add_power_readings(receipt, work.catalog, any_work, hosts);
    if (!work.settings.job && (!receipt.estimate || receipt.estimate->run.empty())) continue;
    const auto run = run_of_receipt(receipt, work, known_work);
    if (run) {
      runs.push_back(*run);
    } else if (run.error().kind == Error::Kind::bad_input) {
      return Failure(run.error());
    } else {
      work.warnings.push_back(fmt::format("job {} gives no step time: {}",
                                          printable(receipt.job_id), run.error().message));
    }
  }
  if (runs.empty() && (work.settings.job || (any_work.empty() && hosts.empty()))) {
    return failure(
        "none of {} receipts can calibrate anything; that takes a job that did all its work, or "
        "measured energy of busy GPUs from the catalogue under the default profile",
        receipts.size());
  }
  TRY(take_runs(work, runs));
  known_work.merge(any_work);
  for (const auto& [name, readings] : known_work) {
    if (const GpuSpec* gpu = work.catalog.gpu_called(name)) scale_gpu_power(*gpu, readings, work);
  }
  for (const auto& [gpu, readings] : hosts) {
    const Power usual = readings.front().predicted;
    const Power own = usual * fit_power_factor(readings, {"host power", gpu}, work);
    work.report.constants.push_back(
        {gpu, "host_power_per_gpu_w", usual / units::W, own / units::W});
    work.calibration.host_power[gpu] = own;
  }
  return {};
}

}  // namespace joulepod
