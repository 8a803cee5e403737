#include "operation/governor/search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/core/statistics.hpp"

namespace joulepod {
namespace {

/// A probe that is expected to save a smaller share of the energy is not worth its time.
constexpr double least_expected_saving = 0.001;

struct Candidate {
  TunedPoint point;
  CurveEstimate estimate;
  bool probed = false;
};

MeasuredSweep probes_along(const KnobRange& range, const std::vector<Probe>& probes, double drift) {
  MeasuredSweep sweep{.knob = range.knob, .top = range.top, .drift = drift};
  for (const Probe& probe : probes) {
    if (probe.setting && probe.setting->knob != range.knob) continue;
    sweep.points.push_back({.setting = probe.setting ? probe.setting->value : range.top,
                            .speed = probes.front().step / probe.step,
                            .power = probe.gpu_power / units::W,
                            .speed_error = probe.step_error,
                            .power_error = probe.power_error});
  }
  return sweep;
}

Result<std::vector<Candidate>> candidates_along(const KnobRange& range, const SearchGoal& goal,
                                                const std::vector<Probe>& probes) {
  std::vector<double> settings{range.top};
  while (settings.back() - range.step >= range.lowest)
    settings.push_back(settings.back() - range.step);
  if (settings.back() > range.lowest) settings.push_back(range.lowest);
  const std::vector<CurveEstimate> curve =
      TRY(estimate_curve(probes_along(range, probes, goal.drift), settings));
  const double full_power = curve.front().power.value();
  const double others = probes.front().other_power / units::W;
  std::vector<Candidate> candidates;
  for (const CurveEstimate& at : std::span(curve).subspan(1)) {
    const std::optional<TunedSetting> setting = TunedSetting{range.knob, at.setting};
    const double power = at.power.value();
    const TunedPoint point{
        .setting = setting,
        .slowdown = std::expm1(at.loss),
        .slowdown_at_most = std::expm1(at.loss + goal.confidence_margin * at.loss_error),
        .energy_ratio =
            std::exp(goal.time_share * at.loss) * (power + others) / (full_power + others),
        .gpu_power_ratio = power / full_power};
    candidates.push_back({.point = point,
                          .estimate = at,
                          .probed = std::ranges::count(probes, setting, &Probe::setting) > 0});
  }
  return candidates;
}

double energy_to_beat(const TunedPoint& best, const SearchGoal& goal) {
  return std::min(best.energy_ratio, 1 - goal.least_saving);
}

/// `probe_error` is that of the difference between two probes.
double expected_saving(const Candidate& candidate, const TunedPoint& best, const SearchGoal& goal,
                       double probe_error) {
  // One more probe would shift the estimate with the standard deviation `shift`, and leave it the
  // standard error `error_after`.
  const double error_now = std::max(candidate.estimate.loss_error, 1e-6);
  const double error_after = error_now * probe_error / std::hypot(error_now, probe_error);
  const double shift = std::max(std::sqrt(error_now * error_now - error_after * error_after), 1e-6);
  const double saving = std::log(energy_to_beat(best, goal) / candidate.point.energy_ratio);
  // The shift must put it within the slowdown limit with confidence, and leave a saving.
  const double room = std::log1p(goal.max_slowdown) - goal.confidence_margin * error_after -
                      candidate.estimate.loss;
  const double reach = std::min(room, saving) / shift;
  const double density = std::exp(-reach * reach / 2) / std::sqrt(2 * std::numbers::pi);
  return saving * normal_cdf(reach) + shift * density;
}

}  // namespace

Result<SearchResult> search_settings(const SearchGoal& goal, const std::vector<Probe>& probes,
                                     double probe_error) {
  std::vector<Candidate> candidates;
  for (const KnobRange& range : goal.knobs) {
    const std::vector<Candidate> along = TRY(candidates_along(range, goal, probes));
    candidates.insert(candidates.end(), along.begin(), along.end());
  }
  SearchResult result;
  for (const Candidate& each : candidates) {
    if (each.probed && each.point.slowdown_at_most <= goal.max_slowdown &&
        each.point.energy_ratio < energy_to_beat(result.best, goal)) {
      result.best = each.point;
    }
  }
  double greatest = least_expected_saving;
  for (const Candidate& each : candidates) {
    if (std::expm1(each.estimate.loss + 2 * each.estimate.loss_error) > goal.riskiest_slowdown)
      continue;
    const double saving = expected_saving(each, result.best, goal, probe_error);
    if (saving <= greatest) continue;
    greatest = saving;
    result.next = each.point;
  }

  return result;
}

}  // namespace joulepod
