// Fits the inference constants to published runs, and scores them on families left out of the fit.

#include "constants_toml.hpp"
#include "inputs/workload/runs_file.hpp"
#include "refit.hpp"
#include "serving_fit.hpp"

namespace joulepod {
namespace {

std::string serving_toml(const ServingConstants& constants) {
  std::string text(generated_notice);
  text +=
      "# Fitted to runs published by ML.ENERGY and NVIDIA (docs/accuracy.md).\n"
      "# A constant that no run exercises keeps its value from tools/serving_priors.toml.\n"
      "\n[kernels]\n" +
      lines_of(constants.kernels, serving_time_constants) +
      lines_of(constants.kernels, serving_tail_constants) +
      lines_of(constants.kernels, serving_power_constants) + "\n[matrix]\n";
  for (const auto& [name, matrix] : constants.generations) {
    text += fmt::format("{} = {:.4g}\n", name, matrix);
  }
  for (const Engine& engine : constants.engines)
    text += fmt::format("\n[engine.{}]\n{}", engine.name, lines_of(engine, engine_constants));
  const ServingRanges& ranges = constants.ranges;
  return text +
         fmt::format(
             "\n[range]\nlow = {:.3f}\nhigh = {:.3f}\nenergy_low = {:.3f}\nenergy_high = {:.3f}\n",
             ranges.low, ranges.high, ranges.energy_low, ranges.energy_high);
}

Result<InferenceRuns> read_serving_tables(const Folders& folders,
                                          std::initializer_list<const char*> names,
                                          const ServingConstants& priors) {
  const Catalog catalog = TRY(load_catalog());
  InferenceRuns runs;
  for (const char* name : names) {
    const Table table = TRY(read_runs_table(folders.data + "/measured/" + name));
    Warnings warnings;
    const InferenceRuns more = TRY(read_inference_runs(table, catalog, priors, warnings));
    runs.insert(runs.end(), more.begin(), more.end());
  }
  return runs;
}

}  // namespace

Result<void> refit_serving(const Folders& folders) {
  const ServingConstants priors = TRY(
      read_serving_constants(TRY(TomlTable::read(folders.project + "/tools/serving_priors.toml"))));
  const InferenceRuns scored =
      TRY(read_serving_tables(folders, {"inference_energy.csv", "inference_latency.csv"}, priors));
  // These two tables are of TensorRT-LLM alone, and have no column that says so.
  InferenceRuns all =
      TRY(read_serving_tables(folders, {"inference_runs.csv", "inference_ttft.csv"}, priors));
  for (InferenceRun& run : all) run.inference.engine = "trtllm";
  all.insert(all.end(), scored.begin(), scored.end());

  ServingConstants constants = fit_serving(priors, all);
  const std::vector<ServingScore> held_out = score_without_each_family(priors, scored, all);
  constants.ranges = ranges_of(held_out);
  fmt::print("{}", serving_report(held_out, constants));
  return write_text_file(folders.project + "/catalog/fitted/serving.toml", serving_toml(constants));
}

}  // namespace joulepod
