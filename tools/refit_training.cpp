// Fits the training model to published runs, and scores it on models left out of the fit.

#include "inputs/workload/runs_file.hpp"
#include "refit.hpp"
#include "training_report.hpp"

namespace joulepod {
namespace {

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
      "# Fitted to runs published by NVIDIA, MosaicML, Meta, PyTorch, KAIST and Hugging Face\n"
      "# (docs/accuracy.md).\n"
      "# A constant that no run exercises keeps its value from tools/priors.toml.\n"
      "\n" +
      fmt::format("mixture_spread = {:.3f}\n\n[kernels]\n", constants.mixture_spread) +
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
    text += fmt::format("{}low = {:.3f}\nhigh = {:.3f}\n", lines_of(framework, framework_constants),
                        framework.low, framework.high);
    for (const auto& [name, trait] : framework_traits)
      text += fmt::format("{} = {}\n", name, framework.*trait);
    text += fmt::format("\n[framework.{}.memory]\n{}", framework.name,
                        lines_of(framework.memory, memory_constants));
  }
  return text;
}

}  // namespace

Result<void> refit_training(const Folders& folders) {
  const TrainingConstants priors =
      TRY(read_training_constants(TRY(TomlTable::read(folders.project + "/tools/priors.toml"))));
  Warnings warnings;
  const Catalog catalog = TRY(load_catalog());
  const Runs timed =
      TRY(read_runs(folders.data + "/measured/training_runs.csv", catalog, priors, warnings));
  TrainingConstants constants = fit_step_times(priors, timed);
  const std::vector<HeldOut> times = leave_each_model_out(fit_step_times, priors, timed);
  set_ranges(constants, times);

  // These runs are untuned and noisy in time, so they move no constant that others share.
  const Runs untuned =
      TRY(read_runs(folders.data + "/measured/training_memory.csv", catalog, priors, warnings));
  const std::vector<HeldOut> peaks = leave_each_model_out(fit_frameworks, constants, untuned);
  constants = fit_frameworks(constants, untuned);
  set_ranges(constants, peaks);

  fmt::print("{}\n{}\n{}\n{}\n{}\n", step_time_report(times, constants),
             step_time_report(peaks, constants), first_choice_report(times),
             memory_report(peaks, timed, constants), TRY(energy_report(folders, constants)));
  TRY(write_text_file(folders.project + "/docs/accuracy.svg", error_plot_svg(times)));
  return write_text_file(folders.project + "/catalog/fitted/training.toml", to_toml(constants));
}

}  // namespace joulepod
