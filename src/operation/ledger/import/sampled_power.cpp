#include "operation/ledger/import/sampled_power.hpp"

namespace joulepod {

Duration longest_sample_gap(std::span<const GpuSeries::Point> points) {
  std::vector<Duration> steps;
  for (std::size_t i = 1; i < points.size(); ++i)
    steps.push_back(points[i].time - points[i - 1].time);
  std::ranges::sort(steps);
  const Duration usual = steps.empty() ? Duration{} : steps[(steps.size() - 1) / 2];
  return std::clamp(3 * usual, 5 * units::min, units::h);
}

SampledPower::SampledPower(std::span<const GpuSeries::Point> points, const GpuRating& rating,
                           std::vector<BadSample>& left_out)
    : longest_gap_(longest_sample_gap(points)) {
  for (const GpuSeries::Point& point : points) {
    const Power power = point.value * units::W;
    if (is_possible_power(power, rating)) {
      samples_.push_back({.time = point.time, .power = power});
      continue;
    }
    const ReadingFault fault =
        is_blank_sample(point.value) ? ReadingFault::blank : ReadingFault::power;
    left_out.push_back({.fault = fault, .time = point.time, .line = point.line});
  }
}

std::optional<Power> SampledPower::mean_over(Period period) const {
  if (samples_.empty() || period.begin < samples_.front().time || period.end > samples_.back().time)
    return std::nullopt;
  Energy total;
  auto after = std::ranges::upper_bound(samples_, period.begin, {}, &Sample::time);
  for (; after != samples_.end() && std::prev(after)->time < period.end; ++after) {
    const Sample& before = *std::prev(after);
    const Period step{before.time, after->time};
    if (step.length() > longest_gap_) return std::nullopt;
    const Period part = step.clipped_to(period);
    const double middle = (part.begin - step.begin + part.length() / 2) / step.length();
    total += (before.power + middle * (after->power - before.power)) * part.length();
  }
  return total / period.length();
}

}  // namespace joulepod
