#pragma once

#include <cmath>
#include <random>

#include "operation/tune/tuning_session.hpp"
#include "planning/calibrate/sweep_file.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

/// How a simulated job's steps differ from the sweep that it plays.
struct JobNoise {
  /// Standard deviations, as shares: of a step's time, and of the power during it.
  double step = 0.02;
  double power = 0.02;
  /// The first step takes this much longer, and that dies away over five steps.
  double warm_up = 0.3;
  /// The share of steps that take three times as long, as if for a checkpoint.
  double stalls = 0.01;
};

/// A simulated GPU and job that play a sweep, with straight lines between its points. The energy
/// counter moves every 100 ms, as NVML's does.
class PlayedSweep final : public TunedGpus {
 public:
  PlayedSweep(const PowerSweep& sweep, Power host, JobNoise noise, unsigned seed)
      : knob_(sweep.knob), host_(host), noise_(noise), random_(seed) {
    for (const SweepPoint& point : sweep.points) {
      points_.push_back(
          {point.setting, point.speed / sweep.points.back().speed, point.power.value()});
    }
    now_ = points_.back();
  }

  Result<void> apply(std::optional<TunedSetting> setting) override {
    now_ = at(setting);
    return {};
  }
  Result<Meters> read() override {
    const Duration stale = std::fmod(time_ / units::s, 0.1) * units::s;
    return Meters{time_, {used_ - stale * now_.power * units::W}, host_};
  }

  [[nodiscard]] KnobRange range() const {
    return {knob_, points_.front().setting, points_.back().setting,
            knob_ == Knob::cap ? 5.0 : 15.0};
  }

  /// Runs steps of about a second until the session is finished, and returns their number.
  int play(TuningSession& session) {
    int steps = 0;
    for (; !session.finished(); ++steps) {
      std::normal_distribution<double> normal;
      Duration step = units::s / now_.speed * std::exp(noise_.step * normal(random_)) *
                      (1 + noise_.warm_up * std::exp(-steps / 5.0));
      if (std::bernoulli_distribution(noise_.stalls)(random_)) step *= 3;
      time_ += step;
      used_ += step * now_.power * units::W * std::exp(noise_.power * normal(random_));
      must(session.take({&step, 1}, time_));
    }
    return steps;
  }

  [[nodiscard]] double slowdown(std::optional<TunedSetting> setting) const {
    return 1 / at(setting).speed - 1;
  }
  /// For a step, the host's included.
  [[nodiscard]] Energy energy(std::optional<TunedSetting> setting) const {
    return (at(setting).power * units::W + host_) * units::s / at(setting).speed;
  }
  /// Of all whole watts or megahertz that are inside the bound.
  [[nodiscard]] Energy least_energy(double max_slowdown) const {
    Energy least = energy({});
    for (auto value = std::lround(range().lowest); value < std::lround(range().top); ++value) {
      const TunedSetting setting{knob_, static_cast<double>(value)};
      if (slowdown(setting) <= max_slowdown) least = std::min(least, energy(setting));
    }
    return least;
  }

 private:
  [[nodiscard]] CurvePoint at(std::optional<TunedSetting> setting) const {
    return setting ? point_where(points_, &CurvePoint::setting, setting->value) : points_.back();
  }

  Knob knob_;
  std::vector<CurvePoint> points_;
  Power host_;
  JobNoise noise_;
  std::mt19937 random_;
  CurvePoint now_;
  Duration time_;
  Energy used_;
};

}  // namespace joulepod::test
