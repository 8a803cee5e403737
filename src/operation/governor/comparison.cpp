#include "operation/governor/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "operation/governor/constants.hpp"

namespace joulepod {
namespace {

/// With no clock to read, a setting is taken to halve it.
constexpr double unknown_clock_ratio = 0.5;
/// No setting makes a job faster than this. Progress is the job's own word, and enters totals.
constexpr double highest_speed = 1.25;

JobSignal signal_of(SpeedBasis basis) {
  if (basis == SpeedBasis::progress) return JobSignal::progress;
  return basis == SpeedBasis::counters ? JobSignal::counter : JobSignal::clock;
}

std::vector<Steering> settings_in(std::span<const PeriodReading> readings) {
  std::vector<Steering> settings;
  for (const PeriodReading& reading : readings) {
    if (std::ranges::count(settings, reading.setting) == 0) settings.push_back(reading.setting);
  }
  return settings;
}

std::optional<double> mean_utilisation(std::span<const PeriodReading> readings,
                                       const std::function<bool(const Steering&)>& counts) {
  double sum = 0;
  int count = 0;
  for (const PeriodReading& reading : readings) {
    if (!reading.utilisation || !counts(reading.setting)) continue;
    sum += *reading.utilisation;
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

class Comparer {
 public:
  Comparer(std::span<const PeriodReading> readings, const Scatter& scatter)
      : readings_(readings),
        scatter_(scatter),
        judge_(judge_for(readings, scatter)),
        settings_(settings_in(readings)),
        speed_scatter_(pooled_scatter(signal_of(judge_.basis), judge_.per_busy_time)),
        throughput_scatter_(pooled_scatter(signal_of(judge_.basis), /*per_busy_time=*/false)),
        clock_scatter_(pooled_scatter(JobSignal::clock, /*per_busy_time=*/false)),
        power_scatter_(pooled_scatter(JobSignal::power, /*per_busy_time=*/false)) {}

  [[nodiscard]] Comparison compare() const {
    Comparison comparison{
        .judge = judge_, .baseline = effect_of({}), .period_error = speed_scatter_};
    for (const Steering& setting : settings_) {
      if (!setting.is_baseline()) comparison.others.push_back(effect_of(setting));
    }
    return comparison;
  }

 private:
  /// About each setting's own mean, which also shows drift. With few readings it leans on the job's
  /// scatter from one period to the next.
  [[nodiscard]] double pooled_scatter(JobSignal signal, bool per_busy_time) const {
    double freedom = 4;
    double squares = freedom * std::pow(scatter_.of(signal, per_busy_time), 2);
    for (const Steering& setting : settings_) {
      const std::optional<SignalMean> found = mean_of(readings_, setting, signal, per_busy_time);
      if (!found) continue;
      squares += found->squares;
      freedom += found->count - 1;
    }
    return std::sqrt(squares / freedom);
  }

  /// Its `mean` is against the baseline's.
  [[nodiscard]] std::optional<SignalMean> ratio(const Steering& setting, JobSignal signal,
                                                bool per_busy_time) const {
    std::optional<SignalMean> own = mean_of(readings_, setting, signal, per_busy_time);
    const std::optional<SignalMean> baseline = mean_of(readings_, {}, signal, per_busy_time);
    if (!own || !baseline) return std::nullopt;
    own->mean /= baseline->mean;
    return own;
  }

  [[nodiscard]] SettingEffect sums_of(const Steering& setting) const {
    SettingEffect effect{.setting = setting};
    Energy it_energy;
    Energy gpu_energy;
    for (const PeriodReading& reading : readings_) {
      if (reading.setting != setting) continue;
      ++effect.periods;
      effect.time += reading.length;
      effect.busy_gpus = reading.busy_gpus;
      it_energy += reading.it_power * reading.length;
      gpu_energy += reading.gpu_power * reading.length;
    }
    effect.it_power = it_energy / effect.time;
    effect.gpu_power = gpu_energy / effect.time;
    effect.power_error = power_scatter_ / std::sqrt(effect.periods);
    return effect;
  }

  /// The highest speed that is believed of a counter, at a clock of `clock_ratio`.
  [[nodiscard]] double fastest_by_counter(double clock_ratio) const {
    const GovernorConstants& constants = governor_constants();
    const auto level = mean_of(readings_, {}, JobSignal::counter, judge_.per_busy_time);
    if (level && level->mean >= constants.memory_bound_counter) return 1;
    return std::lerp(1.0, clock_ratio, constants.least_share_of_clock_loss);
  }

  [[nodiscard]] SettingEffect effect_of(const Steering& setting) const {
    SettingEffect effect = sums_of(setting);
    const std::optional<SignalMean> clock =
        ratio(setting, JobSignal::clock, /*per_busy_time=*/false);
    const double clock_error = clock_scatter_ / std::sqrt(effect.periods);
    if (!setting.is_baseline())
      effect.slowest = clock ? std::min(clock->mean, 1.0) : unknown_clock_ratio;
    effect.speed = effect.slowest;
    effect.speed_error = clock_error;
    effect.throughput_error = clock_error;
    if (const auto own = ratio(setting, signal_of(judge_.basis), judge_.per_busy_time);
        own && judge_.basis != SpeedBasis::clock) {
      effect.basis = judge_.basis;
      effect.speed = std::min(own->mean, highest_speed);
      effect.speed_error = speed_scatter_ / std::sqrt(own->count);
      effect.throughput_error = throughput_scatter_ / std::sqrt(own->count);
    }
    const auto busy =
        mean_utilisation(readings_, [&](const Steering& each) { return each == setting; });
    const double busy_ratio = judge_.per_busy_time && busy ? *busy / judge_.utilisation : 1;
    // A counter is only a proxy. The truth is no lower than the clock's ratio, and a slower GPU
    // does no more work.
    if (effect.basis == SpeedBasis::counters && !setting.is_baseline()) {
      effect.speed = std::clamp(std::min(effect.speed, 1 / busy_ratio), effect.slowest,
                                fastest_by_counter(effect.slowest));
      effect.speed_error =
          std::min(effect.speed_error, std::hypot((1 - effect.slowest) / 2, clock_error));
    }
    effect.throughput = effect.speed * busy_ratio;
    return effect;
  }

  std::span<const PeriodReading> readings_;
  const Scatter& scatter_;
  SpeedJudge judge_;
  std::vector<Steering> settings_;
  double speed_scatter_;
  double throughput_scatter_;
  double clock_scatter_;
  double power_scatter_;
};

}  // namespace

SpeedJudge judge_for(std::span<const PeriodReading> readings, const Scatter& scatter) {
  const GovernorConstants& constants = governor_constants();
  const std::optional<double> at_baseline = mean_utilisation(readings, &Steering::is_baseline);
  const std::optional<double> slowed =
      mean_utilisation(readings, std::not_fn(&Steering::is_baseline));
  SpeedJudge judge{.utilisation = at_baseline.value_or(slowed.value_or(1))};
  judge.per_busy_time =
      judge.utilisation < constants.busy || slowed > judge.utilisation + constants.utilisation_rise;
  const auto is_usable = [&](JobSignal signal, const auto& has_it) {
    return 2 * std::ranges::count_if(readings, has_it) >= std::ssize(readings) &&
           scatter.of(signal, judge.per_busy_time) <= constants.most_scatter;
  };
  judge.trusts_counter = is_usable(JobSignal::counter, [&](const PeriodReading& reading) {
    return reading.counter >=
           (reading.is_coarse ? constants.least_coarse_counter : constants.least_counter);
  });
  const bool has_progress = is_usable(
      JobSignal::progress, [](const PeriodReading& reading) { return reading.progress > 0; });
  const bool has_baseline =
      std::ranges::any_of(readings, &Steering::is_baseline, &PeriodReading::setting);
  if (has_progress &&
      (!has_baseline || mean_of(readings, {}, JobSignal::progress, judge.per_busy_time))) {
    judge.basis = SpeedBasis::progress;
  } else if (judge.trusts_counter) {
    judge.basis = SpeedBasis::counters;
  }
  return judge;
}

std::optional<Comparison> compare_settings(std::span<const PeriodReading> readings,
                                           const Scatter& scatter) {
  if (std::ranges::none_of(readings, &Steering::is_baseline, &PeriodReading::setting))
    return std::nullopt;
  return Comparer(readings, scatter).compare();
}

}  // namespace joulepod
