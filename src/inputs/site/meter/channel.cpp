#include "inputs/site/meter/channel.hpp"

#include <algorithm>
#include <array>

#include "base/core/limits.hpp"
#include "base/core/statistics.hpp"
#include "base/core/text.hpp"
#include "base/formats/human.hpp"

namespace joulepod {
namespace {

using EnergyIntervals = std::vector<EnergyInterval>;

/// A power this many times that of the busiest hundredth is a code for a fault, such as 65535.
constexpr double implausible_power_factor = 50;

/// The median of the eleven spacings from `first` on, or of the nearest eleven that there are.
Duration median_spacing(std::span<const MeterSample> samples, std::ptrdiff_t first) {
  std::array<Duration, 11> spacings;
  const std::ptrdiff_t count = std::min(std::ssize(spacings), std::ssize(samples) - 1);
  first = std::clamp<std::ptrdiff_t>(first, 0, std::ssize(samples) - 1 - count);
  for (std::ptrdiff_t i = 0; i < count; ++i)
    spacings[i] = samples[first + i + 1].time - samples[first + i].time;
  const std::ptrdiff_t middle = (count - 1) / 2;
  std::nth_element(spacings.begin(), spacings.begin() + middle, spacings.begin() + count);
  return spacings[middle];
}

/// The time that a sample stands for.
Period period_of_sample(const MeterChannel& channel, std::span<const Duration> steps,
                        std::size_t index) {
  const std::vector<MeterSample>& samples = channel.samples;
  const Instant time = samples[index].time;
  if (channel.stamp == MeterStamp::end) {
    if (index == 0) return {time - steps[0], time};
    const Instant previous = samples[index - 1].time;
    const bool on_time = time - previous <= latest_meter_step * steps[index - 1];
    return {on_time ? previous : time - steps[index - 1], time};
  }
  const Instant next =
      index + 1 < samples.size() ? samples[index + 1].time : Instant{HUGE_VAL * units::s};
  if (samples[index].end > time) return {time, std::min(*samples[index].end, next)};
  return {time, next - time <= latest_meter_step * steps[index] ? next : time + steps[index]};
}

/// Leaves out the values that no meter could have read.
std::vector<double> credible_values(const MeterChannel& channel, std::span<const Duration> steps,
                                    Warnings& warnings) {
  const auto watts_at = [&](std::size_t i) {
    const double size = channel.samples[i].value * channel.unit.size;
    if (channel.unit.is_power) return size;
    return size / (period_of_sample(channel, steps, i).length() / units::s);
  };
  std::vector<double> drawn;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (channel.samples[i].value > 0) drawn.push_back(watts_at(i));
  }
  double highest = limits::site_power / units::W;
  if (drawn.size() >= 10)
    highest = std::min(highest, implausible_power_factor * busy_level(std::move(drawn), 0.99));

  Omissions negative;
  Omissions too_high;
  std::vector<double> values(steps.size(), NAN);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const MeterSample& sample = channel.samples[i];
    if (sample.value < 0) {
      negative.add(sample.time);
    } else if (watts_at(i) > highest) {
      too_high.add(sample.time);
    } else {
      values[i] = sample.value * channel.unit.size;
    }
  }
  negative.report(channel, "a value is negative, and is left out", warnings);
  too_high.report(channel, "a value is far too high to be true, and is left out", warnings);
  return values;
}

Result<EnergyIntervals> intervals_of_values(const MeterChannel& channel, Warnings& warnings) {
  const std::vector<MeterSample>& samples = channel.samples;
  if (samples.size() == 1 && !channel.step && !samples[0].end) {
    return bad_input("{}: {} has one value, which covers no known time; export a longer period",
                     channel.place, quote(channel.name));
  }
  if (!channel.unit.is_power && channel.stamp == MeterStamp::instant)
    return bad_input("{}: an interval's energy needs --stamp start or end", channel.place);
  const std::vector<Duration> steps = due_steps(channel);
  const std::vector<double> values = credible_values(channel, steps, warnings);
  EnergyIntervals intervals;
  intervals.reserve(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Period period = period_of_sample(channel, steps, i);
    double value = values[i];
    if (channel.stamp == MeterStamp::instant) {
      // The trapezium rule, which needs a sample at each end.
      const bool has_next = i + 1 < samples.size() && samples[i + 1].time == period.end;
      value = has_next ? (value + values[i + 1]) / 2 : NAN;
    }
    if (std::isnan(value)) continue;
    intervals.push_back(
        {period, channel.unit.is_power ? value * units::W * period.length() : value * units::J});
  }
  return intervals;
}

/// Only where both are known.
EnergyIntervals sum_of_two(const EnergyIntervals& first, const EnergyIntervals& second) {
  EnergyIntervals sum;
  sum.reserve(std::max(first.size(), second.size()));
  for (auto a = first.begin(), b = second.begin(); a != first.end() && b != second.end();) {
    const Period both = a->period.clipped_to(b->period);
    if (!both.empty()) {
      const Energy energy = a->energy * (both.length() / a->period.length()) +
                            b->energy * (both.length() / b->period.length());
      sum.push_back({both, energy, a->spans_gap || b->spans_gap});
    }
    ++(a->period.end < b->period.end ? a : b);
  }
  return sum;
}

/// By halves, since channels that are read at different moments add their edges to the sum.
EnergyIntervals sum_of_all(std::span<EnergyIntervals> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  const std::size_t half = parts.size() / 2;
  return sum_of_two(sum_of_all(parts.first(half)), sum_of_all(parts.subspan(half)));
}

}  // namespace

void Omissions::add(Instant t) {
  if (count_ == 0) first_ = t;
  ++count_;
}

void Omissions::report(const MeterChannel& channel, std::string_view what,
                       Warnings& warnings) const {
  if (count_ == 0) return;
  warnings.push_back(fmt::format("{}: in {} at {}, {} ({} in all)", channel.place,
                                 quote(channel.name), format_rfc3339(first_), what,
                                 counted(count_, "time")));
}

double busy_level(std::vector<double> values, double share) {
  if (values.size() > 2) values.erase(std::ranges::max_element(values));
  return quantile(std::move(values), share);
}

std::vector<Duration> due_steps(const MeterChannel& channel) {
  const std::vector<MeterSample>& samples = channel.samples;
  std::vector<Duration> steps(samples.size(), channel.step.value_or(units::h));
  if (channel.step || samples.size() < 2) return steps;
  // A logger's step may change within a file, so a spacing is judged by those on either side.
  for (std::ptrdiff_t i = 0; i + 1 < std::ssize(samples); ++i) {
    const Duration spacing = samples[i + 1].time - samples[i].time;
    if (i > 0 && spacing == steps[i - 1]) {
      steps[i] = spacing;
      continue;
    }
    const Duration usual =
        std::max(median_spacing(samples, i - 11), median_spacing(samples, i + 1));
    steps[i] = spacing <= latest_meter_step * usual ? spacing : usual;
  }
  steps.back() = steps[steps.size() - 2];
  return steps;
}

Result<MeterReadings> read_channels(std::span<const MeterChannel> channels,
                                    const MeterOptions& options, Warnings& warnings) {
  MeterReadings sum{.kind = TRY(settle_meter_kind(channels, options, warnings))};
  std::vector<EnergyIntervals> parts;
  std::vector<Duration> covered;
  for (const MeterChannel& channel : channels) {
    MeterReadings part;
    if (sum.kind == MeterKind::rising_register) {
      part = TRY(read_register(channel, options, warnings));
    } else {
      part.intervals = TRY(intervals_of_values(channel, warnings));
    }
    sum.channels.push_back(channel.name);
    sum.resets += part.resets;
    sum.rollovers += part.rollovers;
    covered.push_back(part.covered());
    parts.push_back(std::move(part.intervals));
  }
  sum.intervals = sum_of_all(parts);
  // A shift by a shorter step changes no hour's energy by much.
  const MeterChannel& first = channels.front();
  if (first.stamp_is_assumed && sum.kind != MeterKind::rising_register && !sum.intervals.empty() &&
      sum.intervals.front().period.length() >= 5 * units::min) {
    const bool ends = first.stamp == MeterStamp::end;
    warnings.push_back(fmt::format(
        "{}: each time is read as the {} of its interval; if it is the {}, add --stamp {}",
        first.place, ends ? "end" : "start", ends ? "start" : "end", ends ? "start" : "end"));
  }
  const auto [least, most] = std::ranges::minmax_element(covered);
  if (*least < 0.99 * *most) {
    const MeterChannel& channel = channels[least - covered.begin()];
    warnings.push_back(fmt::format(
        "{}: {} has readings for only {} of {}, and the sum is unknown wherever a part is",
        channel.place, quote(channel.name), format(*least), format(*most)));
  }
  return sum;
}

}  // namespace joulepod
