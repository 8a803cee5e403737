// From the readings of a rising register to the energy between them.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/core/statistics.hpp"
#include "base/core/text.hpp"
#include "inputs/site/meter/channel.hpp"

namespace joulepod {
namespace {

/// A rise this many times as fast as the register's busy times is a fault or another meter.
constexpr double implausible_rate_factor = 20;
/// A fault of more readings than this, other than zeros, is taken for a reset.
constexpr std::size_t longest_glitch = 5;

struct RegisterReading {
  Instant time;
  double value = 0;
  /// How long until the next was due.
  Duration step;
};

/// In the register's unit for each second.
double rate_between(const RegisterReading& from, const RegisterReading& to) {
  return (to.value - from.value) / ((to.time - from.time) / units::s);
}

/// The least count above `value` at which a register of whole digits or bits would wrap.
double next_modulus(double value) {
  double modulus = std::pow(10, std::floor(std::log10(value)) + 1);
  for (const int bits : {16, 31, 32}) {
    for (const double scale : {1.0, 10.0, 100.0, 1000.0}) {
      const double wrap = std::ldexp(1, bits) / scale;
      if (wrap > value) modulus = std::min(modulus, wrap);
    }
  }
  return modulus;
}

class RegisterReader {
 public:
  RegisterReader(const MeterChannel& channel, std::optional<double> rollover)
      : channel_(channel), rollover_(rollover) {
    const std::vector<Duration> steps = due_steps(channel);
    std::vector<double> rates;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const MeterSample& sample = channel.samples[i];
      if (sample.value < 0) faults_.add(sample.time);
      if (!(sample.value >= 0)) continue;
      const RegisterReading reading{sample.time, sample.value, steps[i]};
      if (!readings_.empty() && reading.value > readings_.back().value)
        rates.push_back(rate_between(readings_.back(), reading));
      readings_.push_back(reading);
    }
    if (rates.empty()) return;
    usual_rate_ = quantile(rates, 0.5);
    busy_rate_ = busy_level(rates, 0.9);
    highest_rate_ = std::min(implausible_rate_factor * busy_rate_,
                             limits::site_power / units::W / channel.unit.size);
  }

  MeterReadings read(Warnings& warnings) {
    for (std::size_t from = 0; from + 1 < readings_.size();) from = take_step(from);
    faults_.report(channel_, "a reading is out of line with those around it, and is left out",
                   warnings);
    resets_.report(channel_, "the register is reset, so the energy of that step is unknown",
                   warnings);
    jumps_.report(channel_, "the register jumps, so the energy of that step is unknown", warnings);
    rollovers_.report(channel_, "the register rolls over, and its count is carried on", warnings);
    bridged_.report(channel_,
                    "readings are missing or stale, and the register gives only their total",
                    warnings);
    return {.intervals = std::move(intervals_),
            .resets = resets_.count() + jumps_.count(),
            .rollovers = rollovers_.count()};
  }

 private:
  [[nodiscard]] bool is_plausible(double rate) const { return rate >= 0 && rate <= highest_rate_; }

  /// What the register usually counts in the time between two readings.
  [[nodiscard]] double usual_rise(const RegisterReading& from, const RegisterReading& to) const {
    return usual_rate_ * ((to.time - from.time) / units::s);
  }

  /// Returns the reading that the next step starts from.
  std::size_t take_step(std::size_t index) {
    const RegisterReading& from = readings_[index];
    const RegisterReading& to = readings_[index + 1];
    if (to.value == from.value) return take_standstill(index);
    // A 0 before the first true reading is a logger that had no answer yet.
    if (from.value == 0 && rate_between(from, to) > 3 * busy_rate_) {
      faults_.add(from.time);
      return index + 1;
    }
    if (is_plausible(rate_between(from, to))) {
      if (hides_reset(from, to)) {
        resets_.add(to.time);
      } else {
        add(from, to, to.value - from.value);
      }
      return index + 1;
    }
    if (const auto resumed = end_of_glitch(index)) {
      for (std::size_t i = index + 1; i < *resumed; ++i) faults_.add(readings_[i].time);
      add(from, readings_[*resumed], readings_[*resumed].value - from.value);
      return *resumed;
    }
    if (const auto rise = rise_over_rollover(from, to)) {
      rollovers_.add(to.time);
      add(from, to, *rise);
    } else {
      (to.value < from.value ? resets_ : jumps_).add(to.time);
    }
    return index + 1;
  }

  /// A logger may repeat a stale reading, and then catch up at once. That is no peak.
  std::size_t take_standstill(std::size_t index) {
    const RegisterReading& from = readings_[index];
    std::size_t last = index + 1;
    while (last + 1 < readings_.size() && readings_[last + 1].value == from.value) ++last;
    if (last + 1 < readings_.size()) {
      const RegisterReading& next = readings_[last + 1];
      const bool catches_up = rate_between(readings_[last], next) > 1.5 * usual_rate_;
      if (catches_up && from.value > 0 && is_plausible(rate_between(from, next))) {
        add(from, next, next.value - from.value);
        return last + 1;
      }
    }
    for (std::size_t i = index; i < last; ++i) {
      // A register at 0 may just as well be one that does not answer.
      if (from.value > 0) add(readings_[i], readings_[i + 1], 0);
    }
    return last;
  }

  /// After a gap, a register may have been reset and have passed its old reading again.
  [[nodiscard]] bool hides_reset(const RegisterReading& from, const RegisterReading& to) const {
    const double usual = usual_rise(from, to);
    return to.time - from.time > latest_meter_step * from.step && from.value > 0 &&
           to.value <= usual && to.value - from.value < usual / 2;
  }

  /// The reading that takes up the count again after a few wrong ones, if there is one.
  [[nodiscard]] std::optional<std::size_t> end_of_glitch(std::size_t index) const {
    const RegisterReading& from = readings_[index];
    std::size_t wrong = 0;
    for (std::size_t i = index + 2; i < readings_.size() && wrong < longest_glitch; ++i) {
      if (readings_[i].value == 0) continue;
      ++wrong;
      const double rate = rate_between(from, readings_[i]);
      if (!is_plausible(rate)) continue;
      // A register that was truly reset may also reach its old reading, at its usual rate.
      const double own_rate = rate_between(readings_[i - 1], readings_[i]);
      const bool counts_on = std::abs(own_rate - usual_rate_) <= std::abs(rate - usual_rate_);
      return counts_on ? std::nullopt : std::optional(i);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<double> rise_over_rollover(const RegisterReading& from,
                                                         const RegisterReading& to) const {
    if (to.value > from.value) return std::nullopt;
    const double modulus = rollover_ ? *rollover_ : next_modulus(from.value);
    const double rise = modulus - from.value + to.value;
    const double usual = usual_rise(from, to);
    // A reset may fall just short of a round number by chance, unless that number is far off.
    const bool is_certain = rollover_ || modulus >= 20 * usual;
    const bool fits = usual > 0 ? rise <= 3 * usual : rollover_ && rise <= modulus / 2;
    const bool is_possible = usual == 0 || is_plausible(rise / ((to.time - from.time) / units::s));
    return is_certain && fits && is_possible ? std::optional(rise) : std::nullopt;
  }

  void add(const RegisterReading& from, const RegisterReading& to, double rise) {
    const bool spans_gap = to.time - from.time > latest_meter_step * from.step;
    if (spans_gap) bridged_.add(from.time);
    intervals_.push_back({{from.time, to.time}, rise * channel_.unit.size * units::J, spans_gap});
  }

  const MeterChannel& channel_;
  std::optional<double> rollover_;
  std::vector<RegisterReading> readings_;
  double usual_rate_ = 0;
  double busy_rate_ = 0;
  double highest_rate_ = 0;
  std::vector<EnergyInterval> intervals_;
  Omissions faults_, resets_, jumps_, rollovers_, bridged_;
};

}  // namespace

Result<MeterReadings> read_register(const MeterChannel& channel, const MeterOptions& options,
                                    Warnings& warnings) {
  for (const MeterSample& sample : channel.samples) {
    if (options.rollover && sample.value > *options.rollover) {
      return bad_input("{}: {} reads {} at {}, which is past --rollover; give it in the same unit",
                       channel.place, quote(channel.name), sample.value,
                       format_rfc3339(sample.time));
    }
  }
  return RegisterReader(channel, options.rollover).read(warnings);
}

}  // namespace joulepod
