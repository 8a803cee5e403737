#include "operation/governor/signals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/core/statistics.hpp"

namespace joulepod {
namespace {

constexpr std::size_t readings_for_scatter = 96;
/// What is expected before anything is seen. Between 30 s blocks of steady training on an A100,
/// DRAM activity differs by 1.0% and power by 1.6% (zzheng33/power_2).
constexpr double usual_scatter = 0.01;
constexpr double least_scatter = 0.001;

}  // namespace

std::optional<double> value_of(const PeriodReading& reading, JobSignal signal, bool per_busy_time) {
  if (reading.is_quiet()) return std::nullopt;
  const double busy = per_busy_time ? reading.utilisation.value_or(1) : 1;
  double value = 0;
  switch (signal) {
    case JobSignal::progress:
      value = reading.progress.value_or(0) / busy;
      break;
    case JobSignal::counter:
      value = reading.counter.value_or(0) / busy;
      break;
    case JobSignal::clock:
      value = reading.clock.value_or(Frequency{}) / units::MHz;
      break;
    case JobSignal::power:
      value = reading.it_power / units::W;
      break;
  }
  return value > 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<SignalMean> mean_of(std::span<const PeriodReading> readings, const Steering& setting,
                                  JobSignal signal, bool per_busy_time) {
  int count = 0;
  double sum = 0;
  double sum_of_squares = 0;
  for (const PeriodReading& reading : readings) {
    const std::optional<double> value =
        reading.setting == setting ? value_of(reading, signal, per_busy_time) : std::nullopt;
    if (!value) continue;
    ++count;
    sum += *value;
    sum_of_squares += *value * *value;
  }
  if (count == 0) return std::nullopt;
  const double mean = sum / count;
  return SignalMean{.mean = mean,
                    .count = count,
                    .squares = std::max(sum_of_squares / (mean * mean) - count, 0.0)};
}

void Scatter::add(const PeriodReading& reading) {
  recent_.push_back(reading);
  if (recent_.size() > readings_for_scatter) recent_.pop_front();
}

double Scatter::of(JobSignal signal, bool per_busy_time) const {
  // Each step is from one reading to the last before it that had the same setting.
  std::vector<double> steps{usual_scatter};
  for (auto later = recent_.rbegin(); later != recent_.rend(); ++later) {
    const auto earlier = std::ranges::find(std::next(later), recent_.rend(), later->setting,
                                           &PeriodReading::setting);
    if (earlier == recent_.rend()) continue;
    const std::optional<double> from = value_of(*earlier, signal, per_busy_time);
    const std::optional<double> to = value_of(*later, signal, per_busy_time);
    if (from && to) steps.push_back(std::abs(std::log(*to / *from)) / std::numbers::sqrt2);
  }
  // Four medians are 2.7 standard deviations of a normal variable.
  const double longest = std::max(4 * quantile(steps, 0.5), 2 * usual_scatter);
  double squares = 0;
  for (const double step : steps) squares += std::pow(std::min(step, longest), 2);
  return std::max(std::sqrt(squares / static_cast<double>(steps.size())), least_scatter);
}

}  // namespace joulepod
