#include "operation/governor/phases.hpp"

#include <algorithm>
#include <cmath>

namespace joulepod {
namespace {

/// A period differs from a phase if a signal is this many standard deviations away, and by this
/// share at least.
constexpr double deviations_of_a_change = 4;
constexpr double least_change = 0.03;
constexpr std::size_t most_known_phases = 4;
/// Past this, the older half is settled, so that the governor follows a slow drift.
constexpr std::size_t most_readings_of_a_phase = 480;

double change_threshold(const Scatter& scatter, JobSignal signal, bool per_busy_time, int count) {
  return std::max(least_change, deviations_of_a_change * scatter.of(signal, per_busy_time) *
                                    std::sqrt(1 + 1.0 / count));
}

bool has_setting(std::span<const PeriodReading> phase, const Steering& setting) {
  return std::ranges::count(phase, setting, &PeriodReading::setting) > 0;
}

/// At a setting that the phase has not had, its speed can be anywhere from the clock's ratio to the
/// baseline's, and its power no higher.
bool is_plausible_in(std::span<const PeriodReading> phase, const PeriodReading& reading,
                     JobSignal signal, bool per_busy_time, const Scatter& scatter) {
  const std::optional<double> value = value_of(reading, signal, per_busy_time);
  const std::optional<SignalMean> same = mean_of(phase, reading.setting, signal, per_busy_time);
  const std::optional<SignalMean> usual = same ? same : mean_of(phase, {}, signal, per_busy_time);
  if (!value || !usual) return true;
  const double change = std::log(*value / usual->mean);
  const double threshold = change_threshold(scatter, signal, per_busy_time, usual->count);
  if (same) return std::abs(change) <= threshold;
  // NVIDIA's profiles may also make a job faster.
  if (reading.setting.kind == Steering::Kind::profile) return true;
  const std::optional<double> clock = value_of(reading, JobSignal::clock, per_busy_time);
  const std::optional<SignalMean> top = mean_of(phase, {}, JobSignal::clock, per_busy_time);
  const bool is_too_slow = signal != JobSignal::power && clock && top &&
                           change < 2 * (std::log(*clock / top->mean) - threshold);
  return change <= 2 * threshold && !is_too_slow;
}

bool belongs_to(std::span<const PeriodReading> phase, const PeriodReading& reading,
                const Scatter& scatter) {
  if (reading.busy_gpus != phase.back().busy_gpus) return false;
  const SpeedJudge judge = judge_for(phase, scatter);
  const auto fits = [&](JobSignal signal) {
    return is_plausible_in(phase, reading, signal, judge.per_busy_time, scatter);
  };
  // Where demand sets the pace, power follows the demand.
  return fits(JobSignal::progress) && (!judge.trusts_counter || fits(JobSignal::counter)) &&
         (judge.per_busy_time || fits(JobSignal::power));
}

}  // namespace

WorkPhases::Settled WorkPhases::add(const PeriodReading& reading) {
  Settled settled;
  if (is_steady_) {
    continue_phase(reading, settled);
  } else {
    look_for_phase(reading, settled);
  }
  scatter_.add(reading);
  return settled;
}

void WorkPhases::continue_phase(const PeriodReading& reading, Settled& settled) {
  WorkPhase& phase = known_.front();
  if (belongs_to(phase.readings, reading, scatter_)) {
    // A change may show only at the baseline, so the doubt stays until that has been repeated.
    if (doubtful_ && (!doubtful_->setting.is_baseline() || reading.setting.is_baseline()))
      drop_doubtful(settled);
    phase.readings.push_back(reading);
    ++phase.streak;
    if (phase.readings.size() <= most_readings_of_a_phase) return;
    const auto middle = phase.readings.begin() + most_readings_of_a_phase / 2;
    settled.stretches.emplace_back(phase.readings.begin(), middle);
    phase.readings.erase(phase.readings.begin(), middle);
    return;
  }
  is_steady_ = !doubtful_;
  drop_doubtful(settled);
  doubtful_ = reading;
  // It was recognised at the baseline, and yet responds otherwise to its setting.
  if (!is_steady_ && phase.streak <= 1 && !reading.is_quiet()) {
    settled.stretches.push_back(std::move(phase.readings));
    known_.pop_front();
  }
}

void WorkPhases::look_for_phase(const PeriodReading& reading, Settled& settled) {
  const auto is_like = [&](std::span<const PeriodReading> phase) {
    return !reading.is_quiet() && has_setting(phase, reading.setting) &&
           belongs_to(phase, reading, scatter_);
  };
  const auto found = std::ranges::find_if(known_, is_like, &WorkPhase::readings);
  if (found != known_.end()) {
    known_.splice(known_.begin(), known_, found);
    known_.front().readings.push_back(reading);
    known_.front().streak = 1;
    is_steady_ = true;
    return drop_doubtful(settled);
  }
  if (!doubtful_ || !is_like({&*doubtful_, 1})) {
    drop_doubtful(settled);
    doubtful_ = reading;
    return;
  }
  known_.push_front({.readings = {*doubtful_, reading}, .streak = 2});
  doubtful_.reset();
  is_steady_ = true;
  if (known_.size() <= most_known_phases) return;
  settled.stretches.push_back(std::move(known_.back().readings));
  known_.pop_back();
}

void WorkPhases::drop_doubtful(Settled& settled) {
  if (doubtful_) settled.strays.push_back(*doubtful_);
  doubtful_.reset();
}

}  // namespace joulepod
