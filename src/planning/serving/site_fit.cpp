#include "planning/serving/site_fit.hpp"

#include <algorithm>
#include <cmath>

#include "base/formats/values.hpp"

namespace joulepod {
namespace {

Result<SitePriors> load_site_priors() {
  const TomlTable table = TRY(TomlTable::built_in("calibration.toml")).table("serving");
  const auto need = [&](const char* key) { return table.need(key, number_in(1e-3, 10)); };
  const SitePriors priors{.spread = {.site = {need("site_overall"), need("site_prefill")},
                                     .job = {need("model_overall"), need("model_prefill")},
                                     .noise = need("run_noise"),
                                     .match_jobs = false,
                                     .widen_site = false},
                          .pooled_layout_noise = need("pooled_layout_noise"),
                          .first_token_noise = need("first_token_noise"),
                          .front_end = table.need("front_end", parse_duration),
                          .length_reach = need("length_reach"),
                          .measured_low = need("measured_low"),
                          .measured_high = need("measured_high")};
  TRY(table.finish());
  return priors;
}

ServingCorrection pass_factors(const TimeFactors& factors) {
  // Only an edited file comes near this bound.
  const auto factor = [](double logarithm) { return std::exp(std::clamp(logarithm, -4.0, 4.0)); };
  return {.decode = factor(factors.overall), .prefill = factor(factors.overall + factors.part)};
}

}  // namespace

std::string served_model_key(const Inference& inference) {
  const Model& model = inference.model;
  const BlockCost& cost = model.decoder.cost();
  return fmt::format("{} {} {} {} {}", model.layers, model.hidden, cost.parameters(),
                     cost.active_parameters(), name_of(inference.weights));
}

Result<std::vector<SiteFit::Time>> SiteFit::times_of(const SiteRun& site_run, std::size_t index,
                                                     ServingConstants constants) const {
  constexpr double nudge = 0.02;
  const InferenceRun& run = site_run.run;
  const std::string model = served_model_key(run.inference);
  const Lengths lengths{1.0 * run.inference.input_len, 1.0 * run.inference.output_len};
  std::optional<ServingLayout> pools;
  if (run.layout.has_pools()) pools = run.layout;
  const TimeFactors at = local(model, lengths, pools).factors;
  constants.correction = pass_factors(at);
  const InferencePrediction here = TRY(predict_inference(run, constants));
  constants.correction = pass_factors({at.overall, at.part + nudge});
  const InferencePrediction nudged = TRY(predict_inference(run, constants));

  std::vector<Time> times;
  const auto add = [&](bool main, double ratio, double nudged_ratio, double noise) {
    const double miss = std::log(ratio);
    const double share = std::clamp(std::log(ratio / nudged_ratio) / nudge, 0.0, 1.0);
    // After the first pass, a time far from the fit counts for less (Cauchy's weights).
    const double outlier = empty() ? 1 : 1 + std::pow(miss / (2.4 * noise), 2);
    const double all_noise = pools ? std::hypot(noise, priors_.pooled_layout_noise) : noise;
    const double weight = std::pow(priors_.spread.noise / all_noise, 2) / outlier;
    times.push_back(
        {index, lengths, pools, main, {model, share, miss + at.overall + share * at.part, weight}});
  };
  if (const auto ratio = time_ratio(run, here))
    add(true, *ratio, time_ratio(run, nudged).value(), priors_.spread.noise);
  // A table can give the prefill beside another time.
  if (const auto prefill = run.measured.prefill;
      prefill && (run.measured.per_token || run.measured.tokens_per_s))
    add(false, *prefill / here.prefill(), *prefill / nudged.prefill(), priors_.first_token_noise);
  if (const auto first = site_run.first_token) {
    // A short prompt's first token is mostly the server's front end, and says little of the GPU.
    const double noise =
        std::hypot(priors_.first_token_noise, priors_.front_end / here.operation.first_token);
    add(false, *first / here.operation.first_token, *first / nudged.operation.first_token, noise);
  }
  return times;
}

void SiteFit::solve() {
  std::vector<LinearRun> lines;
  lines.reserve(times_.size());
  for (const Time& time : times_) lines.push_back(time.line);
  mixed_ = fit_mixed(lines, priors_.spread);
}

double SiteFit::match_runs(const std::string& model, Lengths lengths,
                           const std::optional<ServingLayout>& pools, TimeFactors& factors) const {
  double nearest = 0;
  double weights = 0;
  double left = 0;
  for (const Time& time : times_) {
    if (!time.main || time.line.job != model || time.pools != pools) continue;
    const double distance = std::hypot(std::log(time.lengths.input / lengths.input),
                                       std::log(time.lengths.output / lengths.output));
    const double nearness = std::exp(-std::pow(distance / priors_.length_reach, 2) / 2);
    nearest = std::max(nearest, nearness);
    weights += nearness * time.line.weight;
    left += nearness * time.line.weight * time.line.miss(factors);
  }
  if (weights > 0) factors.overall += nearest * left / weights;
  return nearest;
}

SiteFit::Local SiteFit::local(const std::string& model, Lengths lengths,
                              const std::optional<ServingLayout>& pools) const {
  Local found{mixed_.factors_of(model)};
  found.nearby_without_pools = match_runs(model, lengths, std::nullopt, found.factors);
  if (pools) match_runs(model, lengths, pools, found.factors);
  return found;
}

Result<SiteFit> SiteFit::of(std::span<const SiteRun> runs, const ServingConstants& constants) {
  static const Result<SitePriors> priors = load_site_priors();
  SiteFit fit;
  fit.priors_ = TRY(Result<SitePriors>(priors));
  for (int pass = 0; pass < 4; ++pass) {
    std::vector<Time> times;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      for (Time& time : TRY(fit.times_of(runs[i], i, constants))) times.push_back(std::move(time));
    }
    fit.times_ = std::move(times);
    fit.solve();
  }
  return fit;
}

void SiteFit::correct(const Inference& inference, ServingConstants& constants) const {
  const std::string model = served_model_key(inference);
  const Lengths lengths{1.0 * inference.input_len, 1.0 * inference.output_len};
  const Local found = local(model, lengths, std::nullopt);
  constants.correction = pass_factors(found.factors);
  constants.pooled_corrections.clear();
  for (const Time& time : times_) {
    if (time.main && time.pools && time.line.job == model) {
      constants.pooled_corrections.emplace_back(
          *time.pools, pass_factors(local(model, lengths, time.pools).factors));
    }
  }
  ServingRanges& ranges = constants.ranges;
  ranges.low = std::lerp(ranges.low, priors_.measured_low, found.nearby_without_pools);
  ranges.high = std::lerp(ranges.high, priors_.measured_high, found.nearby_without_pools);
}

ServingCorrection SiteFit::common_correction() const { return pass_factors(mixed_.site); }

std::vector<double> SiteFit::held_out_ratios() const {
  std::vector<double> ratios;
  for (const Time& time : times_) {
    if (!time.main) continue;
    SiteFit others = *this;
    std::erase_if(others.times_, [&](const Time& each) { return each.run == time.run; });
    others.solve();
    const Local found = others.local(time.line.job, time.lengths, time.pools);
    ratios.push_back(std::exp(time.line.miss(found.factors)));
  }
  return ratios;
}

}  // namespace joulepod
