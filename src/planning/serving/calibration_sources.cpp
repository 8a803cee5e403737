#include "planning/serving/calibration_sources.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "planning/calibrate/sources.hpp"
#include "planning/serving/benchmark_runs.hpp"
#include "planning/serving/calibrated_serving.hpp"
#include "planning/serving/job_file.hpp"

namespace joulepod {
namespace {

/// A run that is further than this from the estimate is of another model, layout or GPU.
constexpr double most_plausible_ratio = 5;

Result<void> check_plausible(const InferenceRun& run, const ServingConstants& built_in) {
  const InferencePrediction prediction = TRY(predict_inference(run, built_in));
  if (!run.workers_unstated && prediction.replica.layout().worker != run.layout.worker) {
    return bad_input(
        "{}: {} in {} does not fit on {} with {}; check the layout, the precision and the GPU",
        run.place, quote(run.inference.model.name), name_of(run.inference.weights),
        run.cluster.system.gpu.name, describe(run.layout));
  }
  const double ratio = time_ratio(run, prediction).value_or(1);
  if (std::abs(std::log(ratio)) <= std::log(most_plausible_ratio)) return {};
  return bad_input(
      "{}: it took {} times the estimated time, which is too far off to be the same job; check the "
      "model, the precision, the layout and the GPU",
      run.place, format_number(ratio));
}

void report_pass_factors(const std::string& whose, const ServingCorrection& correction,
                         CalibrationReport& report) {
  report.constants.push_back({whose, "decode_time_factor", 1, correction.decode});
  report.constants.push_back({whose, "prefill_time_factor", 1, correction.prefill});
}

Result<void> report_site_runs(const CalibratedServing::Group& group,
                              const ServingConstants& built_in, CalibrationReport& report) {
  const InferenceRun& latest = group.runs.back().run;
  const std::string subject =
      fmt::format("{} on {}", latest.inference.engine, latest.cluster.system.gpu.name);
  FitError per_token{"time per token", subject};
  FitError first_token{"time to first token", subject};
  ServingConstants constants = group.linked;
  for (const auto& [run, first] : group.runs) {
    group.fit.correct(run.inference, constants);
    const InferencePrediction before = TRY(predict_inference(run, built_in));
    const InferencePrediction after = TRY(predict_inference(run, constants));
    if (const auto ratio = time_ratio(run, before)) {
      per_token.before.add(1 / *ratio);
      per_token.after.add(1 / time_ratio(run, after).value());
    }
    if (first) {
      first_token.before.add(before.operation.first_token / *first);
      first_token.after.add(after.operation.first_token / *first);
    }
  }
  if (group.runs.size() > 1) {
    for (const double ratio : group.fit.held_out_ratios()) per_token.held_out.add(1 / ratio);
  }
  report.errors.push_back(per_token);
  if (first_token.after.count() > 0) report.errors.push_back(first_token);
  report_pass_factors(
      fmt::format("{} in {}, {} + {} tokens", printable(latest.inference.model.name),
                  name_of(latest.inference.weights), latest.inference.input_len,
                  latest.inference.output_len),
      constants.correction_for(latest.layout), report);
  report_pass_factors("other models with " + subject, group.fit.common_correction(), report);
  return {};
}

Result<void> calibrate_from_site_runs(CalibrationContext& context, const std::vector<SiteRun>& runs,
                                      const ServingConstants& built_in) {
  std::map<std::pair<std::string, std::string>, SystemSpec> groups;
  for (const SiteRun& each : runs) {
    TRY(check_plausible(each.run, built_in));
    const SystemSpec& system = each.run.cluster.system;
    groups.try_emplace({system.gpu.name, each.run.inference.engine}, system);
  }
  TRY(store_site_runs(context.calibration, runs));
  CalibratedServing model = TRY(CalibratedServing::of(built_in, context.calibration));
  for (const auto& [key, system] : groups) {
    const CalibratedServing::Group& group = *TRY(model.group_of(system, key.second));
    TRY(report_site_runs(group, built_in, context.report));
  }
  return {};
}

Result<void> calibrate_from_serving_table(CalibrationContext& context, const Table& table) {
  const ServingConstants built_in = TRY(load_serving_constants());
  std::vector<SiteRun> runs;
  int untimed = 0;
  for (InferenceRun& run :
       TRY(read_inference_runs(table, context.catalog, built_in, context.warnings))) {
    if (time_ratio(run, TRY(predict_inference(run, built_in)))) {
      runs.push_back({std::move(run)});
    } else {
      ++untimed;
    }
  }
  if (runs.empty())
    return bad_input("{}: no run has a time; add tpot_ms, out_tokens_per_s or ttft_ms",
                     table.file());
  if (untimed > 0)
    context.warnings.push_back(
        fmt::format("{}: runs with no time, left out: {}", table.file(), untimed));
  return calibrate_from_site_runs(context, runs, built_in);
}

Result<void> calibrate_from_benchmark(CalibrationContext& context) {
  const CalibrateSettings& settings = context.settings;
  Warnings& warnings = context.warnings;
  const ServingConstants built_in = TRY(load_serving_constants());
  const TomlTable file = TRY(TomlTable::read(settings.job->text));
  if (!is_inference_job(file))
    return bad_input("{}: it has no [inference]; name the file of the job that was served",
                     file.file());
  PlanSettings plan{.hardware = settings.hardware};
  const InferenceJob job = TRY(read_inference_job(file, plan, built_in, warnings));
  // The calibration that the job names may be the one that is about to be written.
  plan.hardware.calibration.reset();
  const Cluster cluster = TRY(cluster_of(plan.hardware, job, warnings));
  const TextFile text = TRY(read_text_file(settings.vllm_bench->text, limits::data_file_bytes));
  const std::vector<ServingBenchmark> results = TRY(read_serving_benchmarks(text, warnings));
  const std::vector<SiteRun> runs = TRY(benchmark_runs(results, job, cluster, warnings));
  if (std::ranges::none_of(runs, [](const SiteRun& run) { return run.first_token.has_value(); })) {
    warnings.push_back(
        fmt::format("{}: its first tokens may be mostly a wait in the queue, so only the time per "
                    "token is fitted; to fit prefill too, add a run with --max-concurrency 1",
                    text.name));
  }
  return calibrate_from_site_runs(context, runs, built_in);
}

}  // namespace

ServingSources serving_sources() {
  return {is_inference_table, calibrate_from_serving_table, calibrate_from_benchmark};
}

}  // namespace joulepod
