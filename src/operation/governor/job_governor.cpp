#include "operation/governor/job_governor.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace joulepod {
namespace {

/// The share of baseline periods, at most; and one in how many is drawn while the interval is wide.
constexpr double most_drawn_share = 0.1;
constexpr int usual_baseline_every = 14;
/// Each time that chance's part of the interval falls below one of these, half as many are drawn.
constexpr std::array narrow_intervals{0.005, 0.003};
constexpr int least_drawn_for_a_claim = 2;
/// The job's lost time is taken as this many standard errors above its estimate.
constexpr double loss_margin = 1.8;
/// The rest is for what no period measures: the moments after each switch, and the job's last.
constexpr double usual_share_of_limit = 0.97;
/// By counters, the margin is a share of the limit instead, since their bias does not average out.
constexpr double counters_share_of_limit = 0.92;
/// In standard deviations, by which a setting's own slowdown is within the limit.
constexpr double setting_margin = 0.4;
constexpr double least_kept_saving = 0.004;
/// A promising setting is tried about this often, so one period need not settle it.
constexpr double periods_in_a_probe = 3;
/// Time that the job has to spare is spent over this many periods, at up to this multiple of its
/// limit.
constexpr double spending_periods = 20;
constexpr double most_overshoot = 1.2;
/// As a multiple of the limit. The requests of that period feel all of it.
constexpr double riskiest_probe_of_a_server = 3;
/// Two readings of utilisation, in whole percent, differ by about this through rounding alone.
constexpr double utilisation_rounding = 0.004;
constexpr int periods_between_searches = 4;
constexpr double longest_period_multiple = 16;
/// Assumed: no two settings are compared more exactly than this.
constexpr double least_speed_error = 0.0005;

std::optional<TunedSetting> tuned_setting_of(const Steering& steering) {
  if (steering.kind == Steering::Kind::cap) return TunedSetting{Knob::cap, steering.value};
  if (steering.kind == Steering::Kind::clock) return TunedSetting{Knob::clock, steering.value};
  return std::nullopt;
}

Steering steering_of(const std::optional<TunedSetting>& setting) {
  if (!setting) return {};
  return {.kind = setting->knob == Knob::cap ? Steering::Kind::cap : Steering::Kind::clock,
          .value = setting->value};
}

Probe probe_of(const SettingEffect& effect) {
  const Power it_power = effect.it_power / effect.busy_gpus;
  return {.setting = tuned_setting_of(effect.setting),
          .step = units::s / effect.speed,
          .steps = effect.periods,
          .gpu_power = std::max(effect.gpu_power, units::W),
          .other_power = it_power - effect.gpu_power,
          .step_error = std::max(effect.speed_error, least_speed_error),
          .power_error = std::max(
              effect.power_error * (it_power / std::max(effect.gpu_power, units::W)), 0.002)};
}

}  // namespace

void JobGovernor::record(const PeriodReading& reading) {
  ++periods_;
  if (reading.is_drawn) ++drawn_periods_;
  if (reading.setting.is_baseline()) baseline_clock_ = std::max(baseline_clock_, reading.clock);
  if (reading.report_gap) lengthen_period_for(*reading.report_gap);
  const WorkPhases::Settled settled = phases_.add(reading);
  const auto proof_of = [&](std::span<const PeriodReading> stretch) {
    return Proof::of_stretch(stretch, phases_.scatter(), terms_.counter_bias, baseline_clock_);
  };
  for (const auto& stretch : settled.stretches) settled_ += proof_of(stretch);
  for (const PeriodReading& stray : settled.strays)
    settled_ += Proof::of_stray(stray, baseline_clock_);
  proof_ = settled_;
  for (const WorkPhase& phase : phases_.known()) proof_ += proof_of(phase.readings);
  if (phases_.doubtful()) proof_ += Proof::of_stray(*phases_.doubtful(), baseline_clock_);
  const bool is_news =
      reading.setting != kept_ || phases_.current() == nullptr || phases_.current()->streak <= 2;
  if (is_news) kept_for_ = 0;
}

/// A period must hold two reports after the one that spans its switch.
void JobGovernor::lengthen_period_for(Duration report_gap) {
  Duration period = period_;
  while (period < 3 * report_gap) period *= 2;
  if (period <= longest_period_multiple * terms_.period) period_ = period;
}

GovernorChoice JobGovernor::choose() {
  const WorkPhase* phase = phases_.current();
  GovernorChoice choice{.baseline_every = baseline_every(phase), .period = period_};
  if (!terms_.searches) {
    choice.setting.kind = Steering::Kind::profile;
    return choice;
  }
  if (phase == nullptr) return choice;
  if (const std::optional<PeriodReading>& doubtful = phases_.doubtful()) {
    // The same again shows whether the work has changed.
    const std::optional<TunedSetting> again = tuned_setting_of(doubtful->setting);
    const bool is_allowed =
        again && std::ranges::count(terms_.knobs, again->knob, &KnobRange::knob) > 0;
    if (is_allowed && !doubtful->is_quiet()) choice.setting = doubtful->setting;
    return choice;
  }
  if (kept_for_ > 0) {
    --kept_for_;
    choice.setting = kept_;
  } else if (const auto comparison = compare_settings(phase->readings, phases_.scatter())) {
    choice.setting = search(*comparison);
  }
  return choice;
}

int JobGovernor::baseline_every(const WorkPhase* phase) const {
  if (drawn_periods_ + 1 > most_drawn_share * periods_) return 0;
  const bool has_baseline =
      phase != nullptr && std::ranges::count(phase->readings, true, &PeriodReading::is_drawn) >= 4;
  const double chance = Uncertain<Energy>::deviations * (proof_.saved.noise / proof_.used);
  int every = usual_baseline_every;
  for (const double narrow : narrow_intervals) {
    if (has_baseline && chance < narrow) every *= 2;
  }
  return every;
}

double JobGovernor::aimed_slowdown(SpeedBasis basis) const {
  return (basis == SpeedBasis::counters ? counters_share_of_limit : usual_share_of_limit) *
         terms_.max_slowdown;
}

/// The time that the job may yet lose and still be within its limit, if it ended now.
double JobGovernor::spare_periods() const {
  const SpeedBasis basis = proof_.basis();
  const Duration margin =
      basis == SpeedBasis::counters ? Duration{} : loss_margin * proof_.lost.noise;
  const Duration lost = proof_.lost.value + margin + proof_.unmeasured_loss;
  return (aimed_slowdown(basis) * (proof_.time - lost) - lost) / period_;
}

Steering JobGovernor::search(const Comparison& comparison) {
  const SpeedJudge& judge = comparison.judge;
  const double limit = aimed_slowdown(judge.basis);
  const double spare = spare_periods();
  // The spare time keeps the whole job within its limit, so one setting need not surely be.
  SearchGoal goal{
      .max_slowdown = std::clamp(limit + spare / spending_periods, 0.0, most_overshoot * limit),
      .knobs = terms_.knobs,
      .confidence_margin = setting_margin,
      .least_saving = least_kept_saving,
      .riskiest_slowdown = limit + std::max(spare, 0.0) / (terms_.lag + 1)};
  if (judge.per_busy_time) {
    // A request is not made faster by those before it, so no spare time is spent.
    const double rounding =
        judge.basis == SpeedBasis::clock ? 0 : utilisation_rounding / judge.utilisation;
    goal.max_slowdown = std::clamp(limit - rounding, 0.0, goal.max_slowdown);
    goal.time_share = judge.utilisation;
    goal.riskiest_slowdown = std::min(goal.riskiest_slowdown, riskiest_probe_of_a_server * limit);
  }
  std::vector<Probe> probes{probe_of(comparison.baseline)};
  std::ranges::transform(comparison.others, std::back_inserter(probes), probe_of);
  const double probe_error =
      std::max(comparison.period_error / std::sqrt(periods_in_a_probe), least_speed_error);
  // It fails only for a broken catalogue, and the baseline is safe.
  const SearchResult found = search_settings(goal, probes, probe_error).value_or(SearchResult{});
  if (found.next) return steering_of(found.next->setting);
  kept_ = steering_of(found.best.setting);
  kept_for_ = periods_between_searches - 1;
  return kept_;
}

bool JobGovernor::forbid(Knob knob) {
  std::erase_if(terms_.knobs, [&](const KnobRange& range) { return range.knob == knob; });
  kept_for_ = 0;
  return !terms_.knobs.empty();
}

bool JobGovernor::is_too_short() const { return drawn_periods_ < least_drawn_for_a_claim; }

std::vector<LearntPoint> JobGovernor::curve() const {
  constexpr std::size_t most_points = 8;
  const auto longest = std::ranges::max_element(
      phases_.known(), {}, [](const WorkPhase& phase) { return phase.readings.size(); });
  if (longest == phases_.known().end()) return {};
  std::optional<Comparison> comparison = compare_settings(longest->readings, phases_.scatter());
  if (!comparison || comparison->judge.per_busy_time) return {};
  std::vector<SettingEffect>& tried = comparison->others;
  std::erase_if(tried,
                [](const SettingEffect& effect) { return effect.basis == SpeedBasis::clock; });
  std::ranges::stable_sort(tried, std::greater{}, &SettingEffect::periods);
  tried.resize(std::min(tried.size(), most_points));
  std::vector<LearntPoint> points;
  for (const KnobRange& range : terms_.knobs) {
    const std::size_t before = points.size();
    for (const SettingEffect& effect : tried) {
      if (effect.setting.kind == steering_of(TunedSetting{range.knob}).kind)
        points.push_back({.knob = range.knob,
                          .setting = effect.setting.value,
                          .speed = effect.speed,
                          .power = effect.gpu_power});
    }
    if (points.size() > before)
      points.push_back(
          {.knob = range.knob, .setting = range.top, .power = comparison->baseline.gpu_power});
  }
  return points;
}

}  // namespace joulepod
