#include "operation/governor/period_meter.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "operation/activity/constants.hpp"
#include "operation/ledger/usage.hpp"

namespace joulepod {
namespace {

constexpr Duration least_sample_gap = 0.03 * units::s;
constexpr double most_sample_gaps = 8;
constexpr Duration shortest_progress_span = 1e-6 * units::s;
/// GPM needs more than 0.1 s between two samples.
constexpr Duration shortest_window = 0.105 * units::s;

/// Over those that have a value.
template <class Samples, class Read>
std::optional<double> mean_over(const Samples& samples, const Read& read) {
  double sum = 0;
  int count = 0;
  for (const auto& sample : samples) {
    const std::optional<double> value = read(sample);
    if (!value) continue;
    sum += *value;
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

template <class Q>
std::optional<double> in_unit(const std::optional<Q>& quantity, Q unit) {
  return quantity ? std::optional(*quantity / unit) : std::nullopt;
}

/// One busy GPU's means.
struct BusyGpu {
  Power power;
  std::optional<double> clock_mhz;
  std::optional<double> utilisation;
  std::optional<double> dram;
  std::optional<double> memory_utilisation;
};

void add_busy_gpus(const std::vector<BusyGpu>& busy, PeriodReading& reading) {
  reading.busy_gpus = static_cast<int>(busy.size());
  for (const BusyGpu& gpu : busy) {
    reading.gpu_power += gpu.power / reading.busy_gpus;
    if (gpu.clock_mhz)
      reading.clock = std::min(*gpu.clock_mhz * units::MHz,
                               reading.clock.value_or(*gpu.clock_mhz * units::MHz));
  }
  reading.utilisation = mean_over(busy, std::mem_fn(&BusyGpu::utilisation));
  reading.counter = mean_over(busy, std::mem_fn(&BusyGpu::dram));
  reading.is_coarse = !reading.counter;
  if (reading.is_coarse)
    reading.counter = mean_over(busy, std::mem_fn(&BusyGpu::memory_utilisation));
}

}  // namespace

void ProgressMeter::add(const std::optional<ProgressMark>& mark) {
  constexpr std::size_t kept_gaps = 3;
  if (!mark || (last_ && mark->count == last_->count)) return;
  if (last_) gaps_.push_back(mark->written - last_->written);
  if (gaps_.size() > kept_gaps) gaps_.pop_front();
  const bool has_restarted = last_ && mark->count < last_->count;
  last_ = mark;
  if ((!first_ || has_restarted) && mark->written >= from_) first_ = mark;
}

void ProgressMeter::start_over(Instant from) {
  from_ = from;
  first_.reset();
}

void ProgressMeter::close(Instant now, PeriodReading& reading) {
  if (!last_) return;
  if (first_ && last_->count > first_->count) {
    const Duration span = first_->time && last_->time ? *last_->time - *first_->time
                                                      : last_->written - first_->written;
    if (span >= shortest_progress_span)
      reading.progress = (last_->count - first_->count) / (span / units::s);
    first_ = last_;
  } else if (gaps_.size() >= 2 && now - last_->written < 2 * std::ranges::min(gaps_)) {
    reading.report_gap = std::ranges::min(gaps_);
  }
}

PeriodMeter::PeriodMeter(Duration opens, Duration ends)
    : opens_(opens),
      ends_(ends),
      gap_(std::max((ends - opens) / most_sample_gaps, least_sample_gap)),
      next_(std::min(opens, ends)) {}

Duration PeriodMeter::next_sample() const { return next_; }

void PeriodMeter::sample(std::span<Gpu* const> gpus, Duration now) {
  has_ended_ = now >= ends_;
  next_ = now + 1.5 * gap_ > ends_ ? ends_ : now + gap_;
  const bool is_edge = samples_.empty() || has_ended_;
  if (samples_.empty()) opens_ = now;
  samples_.resize(gpus.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    samples_[i].push_back({.time = now,
                           .energy_mj = gpus[i]->read().energy_mj,
                           .counters = gpus[i]->counters(
                               is_edge ? std::optional(GpmWindow::governor) : std::nullopt)});
  }
}

/// The energy counter moves in steps, so it serves only where it has moved between every two
/// samples.
std::optional<Power> PeriodMeter::mean_power(std::span<const Sample> samples) {
  const auto has_stood = [](const Sample& one, const Sample& next) {
    return !one.energy_mj || next.energy_mj <= one.energy_mj;
  };
  if (std::ranges::adjacent_find(samples, has_stood) == samples.end()) {
    return from_mj(samples.back().energy_mj.value() - samples.front().energy_mj.value()) /
           (samples.back().time - samples.front().time);
  }
  const auto watts =
      mean_over(samples, [](const Sample& each) { return in_unit(each.counters.power, units::W); });
  return watts ? std::optional(*watts * units::W) : std::nullopt;
}

std::optional<PeriodReading> PeriodMeter::reading(Power host) const {
  if (samples_.empty() || samples_.front().back().time - opens_ < shortest_window)
    return std::nullopt;
  PeriodReading reading{.it_power = host};
  std::vector<BusyGpu> busy;
  for (const std::vector<Sample>& samples : samples_) {
    const std::optional<Power> power = samples.size() < 2 ? std::nullopt : mean_power(samples);
    if (!power) return std::nullopt;
    reading.it_power += *power;
    // Utilisation is a mean over the moments before it is read, so the first is left out.
    const auto inside = std::span(samples).subspan(1);
    const BusyGpu gpu{
        .power = *power,
        .clock_mhz = mean_over(
            samples,
            [](const Sample& each) { return in_unit(each.counters.sm_clock, units::MHz); }),
        .utilisation =
            mean_over(inside, [](const Sample& each) { return each.counters.utilisation; }),
        .dram = samples.back().counters.dram,
        .memory_utilisation =
            mean_over(inside, [](const Sample& each) { return each.counters.memory_utilisation; })};
    if (gpu.utilisation.value_or(1) >= activity_constants().quiet) busy.push_back(gpu);
  }
  add_busy_gpus(busy, reading);
  return reading;
}

}  // namespace joulepod
