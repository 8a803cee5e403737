#include "operation/governor/proof.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/hardware/profile.hpp"

namespace joulepod {
namespace {

constexpr int least_drawn_periods = 4;
/// An A100's or H100's power sensor errs by about this share (arXiv 2312.02741).
constexpr double sensor_error = 0.05;
/// Assumed: the share of speed that the moments after each switch, which are not measured, can
/// hide.
constexpr double switching_bias = 0.001;

/// How much faster and slower than its measured speed a setting may truly be, as shares.
struct SpeedBias {
  double faster = switching_bias;
  double slower = switching_bias;
};

SpeedBias bias_of(const SettingEffect& effect, const CounterBias& counter) {
  SpeedBias bias;
  const double loss = 1 - effect.speed;
  if (effect.basis == SpeedBasis::clock) bias.faster += loss;
  if (effect.basis != SpeedBasis::counters) return bias;
  const double reach = counter.floor + counter.slope * loss;
  bias.faster += std::min(reach, loss);
  bias.slower += std::min(reach, effect.speed - effect.slowest);
  return bias;
}

/// Periods that the governor itself put at the baseline are not random, and are left out where they
/// can be.
std::vector<PeriodReading> with_fair_baseline(std::span<const PeriodReading> readings) {
  std::vector<PeriodReading> kept(readings.begin(), readings.end());
  if (std::ranges::count(kept, true, &PeriodReading::is_drawn) >= least_drawn_periods)
    std::erase_if(kept, [](const PeriodReading& each) {
      return each.setting.is_baseline() && !each.is_drawn;
    });
  return kept;
}

void add_effect(const SettingEffect& effect, const SettingEffect& baseline,
                const CounterBias& counter, Proof& proof) {
  const SpeedBias bias = bias_of(effect, counter);
  const Energy at_baseline = baseline.it_power * effect.time;
  const Energy less_power = at_baseline - effect.it_power * effect.time;
  const double sensor_bias = sensor_error * (less_power / std::max(at_baseline, units::J));
  proof.saved += {.value = effect.throughput * at_baseline - effect.it_power * effect.time,
                  .noise = std::hypot(effect.throughput_error, effect.power_error) * at_baseline,
                  .below = std::hypot(bias.slower, sensor_bias) * at_baseline,
                  .above = std::hypot(bias.faster, sensor_bias) * at_baseline};
  proof.lost += {.value = (1 - effect.speed) * effect.time,
                 .noise = effect.speed_error * effect.time,
                 .below = bias.faster * effect.time,
                 .above = bias.slower * effect.time};
}

}  // namespace

Proof Proof::of_stretch(std::span<const PeriodReading> readings, const Scatter& scatter,
                        const CounterBias& bias, std::optional<Frequency> baseline_clock) {
  Proof proof;
  const std::optional<Comparison> comparison =
      compare_settings(with_fair_baseline(readings), scatter);
  if (!comparison) {
    for (const PeriodReading& reading : readings) proof += of_stray(reading, baseline_clock);
    return proof;
  }
  for (const PeriodReading& reading : readings) {
    proof.time += reading.length;
    proof.used += reading.it_power * reading.length;
  }
  proof.time_by_basis[comparison->judge.basis] = proof.time;
  const SettingEffect& baseline = comparison->baseline;
  Duration treated;
  for (const SettingEffect& effect : comparison->others) {
    add_effect(effect, baseline, bias, proof);
    treated += effect.time;
  }
  // Every setting is compared with the same baseline, so its error is common to them all.
  proof.saved += {.noise = std::hypot(baseline.throughput_error, baseline.power_error) *
                           baseline.it_power * treated};
  proof.lost += {.noise = baseline.speed_error * treated};
  return proof;
}

Proof Proof::of_stray(const PeriodReading& reading, std::optional<Frequency> baseline_clock) {
  Proof proof{.time = reading.length, .used = reading.it_power * reading.length};
  if (reading.setting.is_baseline() || reading.is_quiet()) return proof;
  const double loss = reading.clock && baseline_clock
                          ? std::max(1 - *reading.clock / *baseline_clock, 0.0)
                          : max_q_slowdown;
  proof.unmeasured_loss = loss * reading.length;
  proof.lost.above = proof.unmeasured_loss;
  proof.saved.below = loss * proof.used;
  proof.saved.above = loss * proof.used;
  return proof;
}

Proof& Proof::operator+=(const Proof& other) {
  time += other.time;
  used += other.used;
  saved += other.saved;
  lost += other.lost;
  unmeasured_loss += other.unmeasured_loss;
  for (const auto& [basis, more] : other.time_by_basis) time_by_basis[basis] += more;
  return *this;
}

SpeedBasis Proof::basis() const {
  const auto longest =
      std::ranges::max_element(time_by_basis, {}, [](const auto& entry) { return entry.second; });
  return longest == time_by_basis.end() ? SpeedBasis::clock : longest->first;
}

}  // namespace joulepod
