// Fits the inference constants to published runs, and scores them on models left out of the fit.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/core/statistics.hpp"
#include "inputs/workload/runs_file.hpp"
#include "least_squares.hpp"
#include "planning/serving/runs.hpp"
#include "refit.hpp"

namespace joulepod {
namespace {

using InferenceRuns = std::vector<InferenceRun>;

double serving_ratio(const InferenceRun& run, const ServingConstants& constants) {
  return time_ratio(run, predict_inference(run, constants).value()).value();
}

std::vector<Unknown> serving_unknowns(ServingConstants& constants) {
  // A share of the memory's bandwidth is known closely, and one of a data-sheet rate to within tens
  // of per cent. The rest are known to a factor of two.
  constexpr double tight = 1;
  constexpr double firm = 0.25;
  constexpr double loose = 0.08;
  std::vector<Unknown> unknowns;
  unknowns.reserve(serving_kernel_constants.size());
  for (const auto& [name, constant] : serving_kernel_constants) {
    const bool rate = name == "fp4" || name == "prefill_attention";
    unknowns.push_back({&(constants.kernels.*constant), name.ends_with("bandwidth") ? tight
                                                        : rate                      ? firm
                                                                                    : loose});
  }
  for (ServingGeneration& each : constants.generations) unknowns.push_back({&each.matrix, firm});
  for (Engine& engine : constants.engines) unknowns.push_back({&engine.few_heads, loose / 2});
  return unknowns;
}

ServingConstants serving_fit(ServingConstants constants, const InferenceRuns& runs) {
  // Rows of one model on one engine and GPU are near copies, so together they count for fewer.
  std::map<std::string, int> copies;
  const auto group = [](const InferenceRun& run) {
    return fmt::format("{} {} {} {}", run.inference.engine, run.inference.model.name,
                       run.cluster.system.gpu.name, run.measured_tokens_per_s.has_value());
  };
  for (const InferenceRun& run : runs) ++copies[group(run)];
  std::vector<double> weights;
  for (const InferenceRun& run : runs) weights.push_back(1.7 * std::pow(copies[group(run)], -0.25));

  fit(serving_unknowns(constants), [&] {
    std::vector<double> residuals;
    residuals.reserve(runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      residuals.push_back(weights[i] * robust(std::log(serving_ratio(runs[i], constants)), 0.05));
    }
    return residuals;
  });
  return constants;
}

/// Each run's ratio under constants that were fitted without its model.
std::vector<double> serving_held_out(const ServingConstants& priors, const InferenceRuns& runs) {
  std::map<std::string, ServingConstants> without;
  std::vector<double> ratios;
  for (const InferenceRun& run : runs) {
    const std::string& model = run.inference.model.name;
    if (!without.contains(model)) {
      InferenceRuns others = runs;
      std::erase_if(others, [&](const InferenceRun& r) { return r.inference.model.name == model; });
      without.emplace(model, serving_fit(priors, others));
    }
    ratios.push_back(serving_ratio(run, without.at(model)));
  }
  return ratios;
}

void print_serving_errors(const InferenceRuns& runs, const ServingConstants& constants,
                          const std::vector<double>& held_out) {
  struct Misses {
    std::vector<double> fitted, held_out;
  };
  std::map<std::string, Misses> groups;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const InferenceRun& run = runs[i];
    const bool throughput = run.measured_tokens_per_s.has_value();
    const auto error = [&](double ratio) {
      return 100 * std::abs((throughput ? ratio : 1 / ratio) - 1);
    };
    const std::vector<std::string> names =
        throughput
            ? std::vector<std::string>{"throughput", "throughput, " + run.inference.model.name}
            : std::vector<std::string>{"first token"};
    for (const std::string& name : names) {
      groups[name].fitted.push_back(error(serving_ratio(run, constants)));
      groups[name].held_out.push_back(error(held_out[i]));
    }
  }
  fmt::print("Inference error, %         runs  fitted mean  held-out mean  held-out median\n");
  for (const auto& [name, errors] : groups) {
    const auto count = static_cast<double>(errors.fitted.size());
    fmt::print("{:26} {:4} {:12.1f} {:14.1f} {:16.1f}\n", name, count,
               std::reduce(errors.fitted.begin(), errors.fitted.end()) / count,
               std::reduce(errors.held_out.begin(), errors.held_out.end()) / count,
               median(errors.held_out));
  }
}

std::string serving_toml(const ServingConstants& constants) {
  std::string text(generated_notice);
  text +=
      "# Fitted to runs in NVIDIA's TensorRT-LLM performance overview (docs/inference.md).\n"
      "# A constant that no run exercises keeps its value from tools/serving_priors.toml.\n"
      "\n[kernels]\n";
  for (const auto& [name, constant] : serving_kernel_constants) {
    text += fmt::format("{} = {:.4g}\n", name, constants.kernels.*constant);
  }
  text += "\n[matrix]\n";
  for (const auto& [name, matrix] : constants.generations) {
    text += fmt::format("{} = {:.4g}\n", name, matrix);
  }
  text += "\n[few_heads]\n";
  for (const Engine& engine : constants.engines) {
    text += fmt::format("\"{}\" = {:.4g}\n", engine.name, engine.few_heads);
  }
  return text +
         fmt::format("\n[range]\nlow = {:.3f}\nhigh = {:.3f}\n", constants.low, constants.high);
}

}  // namespace

Result<void> refit_serving(const Folders& folders) {
  const ServingConstants priors = TRY(
      read_serving_constants(TRY(TomlTable::read(folders.project + "/tools/serving_priors.toml"))));
  const Catalog catalog = TRY(load_catalog());
  InferenceRuns runs;
  for (const char* name : {"/measured/inference_runs.csv", "/measured/inference_ttft.csv"}) {
    const Table table = TRY(read_runs_table(folders.data + name));
    Warnings warnings;
    const InferenceRuns more = TRY(read_inference_runs(table, catalog, priors, warnings));
    runs.insert(runs.end(), more.begin(), more.end());
  }
  ServingConstants constants = serving_fit(priors, runs);
  const std::vector<double> held_out = serving_held_out(priors, runs);
  constants.low = std::min(1.0, quantile(held_out, 0.1));
  constants.high = std::max(1.0, quantile(held_out, 0.9));
  print_serving_errors(runs, constants, held_out);
  return write_text_file(folders.project + "/catalog/fitted/serving.toml", serving_toml(constants));
}

}  // namespace joulepod
