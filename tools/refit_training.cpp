// Fits the step-time constants to published runs, and scores them on models left out of the fit.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "least_squares.hpp"
#include "refit.hpp"
#include "workload/run_prediction.hpp"

namespace joulepod {
namespace {

using Runs = std::vector<TrainingRun>;

/// A data-sheet share is known to within tens of per cent; most other priors to a factor of two.
constexpr double firm_prior = 0.25;
constexpr double loose_prior = 0.06;
/// A framework's range is the pooled one unless it was measured on at least this many models.
constexpr std::size_t models_for_own_range = 3;

/// log(measured / predicted)
double log_error(const TrainingRun& run, const TrainingConstants& constants) {
  return std::log(run.measured_step.value() / predict_run(run, constants).value().step.total());
}

std::vector<Unknown> unknowns_of(TrainingConstants& constants) {
  std::vector<Unknown> unknowns;
  unknowns.reserve(kernel_constants.size());
  for (const auto& constant : kernel_constants) {
    unknowns.push_back({&(constants.kernels.*constant.value), loose_prior});
  }
  for (Generation& generation : constants.generations) {
    for (const auto& constant : generation_constants) {
      unknowns.push_back({&(generation.*constant.value), firm_prior});
    }
  }
  for (Framework& framework : constants.frameworks) {
    for (const auto& [name, constant] : framework_constants) {
      // The default framework's kernels define the generations' rates.
      const bool rate = name == "matrix" || name.ends_with("attention");
      if (rate && framework.name == default_framework) continue;
      unknowns.push_back({&(framework.*constant), name == "matrix" ? 4 * firm_prior : loose_prior});
    }
  }
  return unknowns;
}

TrainingConstants fitted(TrainingConstants constants, const Runs& runs) {
  // Rows of one model from one source are near copies, so together they count for fewer.
  std::map<std::string, int> copies;
  const auto group = [](const TrainingRun& run) {
    return run.source + run.training.model.name + run.cluster.system.gpu.name;
  };
  for (const TrainingRun& run : runs) ++copies[group(run)];
  std::vector<double> weights;
  for (const TrainingRun& run : runs) weights.push_back(1.7 * std::pow(copies[group(run)], -0.25));

  fit(unknowns_of(constants), [&] {
    std::vector<double> residuals;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      residuals.push_back(weights[i] * robust(log_error(runs[i], constants), 0.04));
    }
    return residuals;
  });
  return constants;
}

/// Each run's error under constants that were fitted without its model.
std::vector<double> held_out_errors(const TrainingConstants& priors, const Runs& runs) {
  std::map<std::string, TrainingConstants> without;
  std::vector<double> errors;
  for (const TrainingRun& run : runs) {
    const std::string& model = run.training.model.name;
    if (!without.contains(model)) {
      Runs others = runs;
      std::erase_if(others, [&](const TrainingRun& r) { return r.training.model.name == model; });
      without.emplace(model, fitted(priors, others));
    }
    errors.push_back(log_error(run, without.at(model)));
  }
  return errors;
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(std::lround(share * static_cast<double>(values.size() - 1)));
}

void set_ranges(TrainingConstants& constants, const Runs& runs, const std::vector<double>& errors) {
  for (Framework& framework : constants.frameworks) {
    std::set<std::string> models;
    std::vector<double> own;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (runs[i].framework != framework.name) continue;
      models.insert(runs[i].training.model.name);
      own.push_back(errors[i]);
    }
    const bool enough = models.size() >= models_for_own_range;
    const auto widest = [&](double share, double sign) {
      const double pooled = enough ? 0 : sign * quantile(errors, share);
      return sign * std::max({0.02, pooled, own.empty() ? 0 : sign * quantile(own, share)});
    };
    framework.low = std::exp(widest(0.1, -1));
    framework.high = std::exp(widest(0.9, 1));
  }
}

void print_errors(const Runs& runs, const TrainingConstants& constants,
                  const std::vector<double>& held_out) {
  struct Score {
    std::vector<double> fitted, held_out;
    int in_range = 0;
  };
  std::map<std::string, Score> scores;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Framework framework = find_named(constants.frameworks, runs[i].framework, "").value();
    const double ratio = std::exp(held_out[i]);
    for (Score* score : {&scores[runs[i].source], &scores["(all)"]}) {
      score->fitted.push_back(100 * std::abs(std::exp(-log_error(runs[i], constants)) - 1));
      score->held_out.push_back(100 * std::abs(1 / ratio - 1));
      score->in_range += ratio >= framework.low && ratio <= framework.high ? 1 : 0;
    }
  }
  fmt::print("Step-time error, %  runs  fitted mean  held-out mean  held-out median  in range\n");
  for (const auto& [source, score] : scores) {
    const auto count = static_cast<double>(score.fitted.size());
    fmt::print("{:18} {:5} {:12.1f} {:14.1f} {:16.1f} {:9.0f}\n", source, count,
               std::reduce(score.fitted.begin(), score.fitted.end()) / count,
               std::reduce(score.held_out.begin(), score.held_out.end()) / count,
               quantile(score.held_out, 0.5), 100 * score.in_range / count);
  }
}

template <class T, std::size_t N>
std::string lines_of(const T& values, const std::array<Named<double T::*>, N>& constants) {
  std::string text;
  for (const auto& [name, constant] : constants) {
    text += fmt::format("{} = {:.4g}\n", name, values.*constant);
  }
  return text;
}

std::string to_toml(const TrainingConstants& constants) {
  std::string text(generated_notice);
  text +=
      "# Fitted to runs published by NVIDIA, MosaicML, Meta, PyTorch and KAIST "
      "(docs/accuracy.md).\n"
      "# A constant that no run exercises keeps its value from tools/priors.toml.\n"
      "\n[kernels]\n" +
      lines_of(constants.kernels, kernel_constants);
  for (const Generation& generation : constants.generations) {
    text += fmt::format("\n[generation.{}]\n{}async_tensor_cores = {}\n", generation.name,
                        lines_of(generation, generation_constants), generation.async_tensor_cores);
  }
  for (const Framework& framework : constants.frameworks) {
    text += fmt::format("\n[framework.{}]\n", framework.name);
    if (!framework.aliases.empty()) {
      text += fmt::format("aliases = [\"{}\"]\n", join(framework.aliases, "\", \""));
    }
    text +=
        fmt::format("{}low = {:.3f}\nhigh = {:.3f}\nsequence_parallel = {}\nflash_attention = {}\n",
                    lines_of(framework, framework_constants), framework.low, framework.high,
                    framework.sequence_parallel, framework.flash_attention);
  }
  return text;
}

}  // namespace

Result<void> refit_training(const Folders& folders) {
  const TrainingConstants priors =
      TRY(read_training_constants(TRY(TomlTable::read(folders.project + "/tools/priors.toml"))));
  Warnings warnings;
  const Runs runs = TRY(read_runs(folders.data + "/measured/training_runs.csv", TRY(load_catalog()),
                                  priors, warnings));
  TrainingConstants constants = fitted(priors, runs);
  const std::vector<double> held_out = held_out_errors(priors, runs);
  set_ranges(constants, runs, held_out);
  print_errors(runs, constants, held_out);
  return write_text_file(folders.project + "/catalog/fitted/training.toml", to_toml(constants));
}

}  // namespace joulepod
