#include "operation/tune/tuning_session.hpp"

#include <algorithm>
#include <cmath>

#include "inputs/logs/step_summary.hpp"

namespace joulepod {
namespace {

/// NVML's energy counter moves in steps of about this long.
constexpr Duration counter_step = 0.1 * units::s;
/// A probe aims at a standard error of this share of the slowdown that is allowed.
constexpr double error_share_of_limit = 0.125;
/// The least standard error that a probe is given.
constexpr double least_probe_error = 0.0005;
/// A job whose speed never stops moving is tuned all the same, after this many tries.
constexpr int most_warm_ups = 8;

}  // namespace

void TuningSession::warm_up() {
  steps_to_skip_ = rules_.warm_up_steps;
  time_to_skip_ = rules_.least_time / 2;
  skipping_since_.reset();
  warm_ups_left_ = most_warm_ups;
  opened_.reset();
  steps_.clear();
}

Result<void> TuningSession::take(std::span<const Duration> steps, Duration now) {
  if (finished() || steps.empty()) return {};
  if (!opened_) {
    // A probe opens as a report arrives, so every later one is of steps under the new setting, even
    // if the job holds its output back.
    steps_to_skip_ -= std::ssize(steps);
    skipping_since_ = skipping_since_.value_or(now);
    if (steps_to_skip_ <= 0 && now - *skipping_since_ >= time_to_skip_) opened_ = TRY(gpus_.read());
    return {};
  }
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  if (!has_enough(now)) return {};
  if (warm_ups_left_ > 0 && still_warming()) {
    --warm_ups_left_;
    steps_.clear();
    opened_ = TRY(gpus_.read());
    return {};
  }
  return close_probe();
}

/// Whether the two halves of the probe differ by more than chance, and by enough to matter.
bool TuningSession::still_warming() const {
  if (steps_.size() < 4) return false;
  const StepSummary early = summarise_steps(std::span(steps_).first(steps_.size() / 2));
  const StepSummary late = summarise_steps(std::span(steps_).subspan(steps_.size() / 2));
  return std::abs(early.mean / late.mean - 1) >
         std::max(2 * std::hypot(early.error(), late.error()),
                  error_share_of_limit * goal_.max_slowdown);
}

/// A few steps can agree by chance, so the scatter of earlier probes counts too.
double TuningSession::step_error() const {
  const StepSummary summary = summarise_steps(steps_);
  double squares = summary.scatter * summary.scatter * summary.kept;
  double count = summary.kept;
  for (const Probe& probe : probes_) {
    squares += std::pow(probe.step_error * probe.steps, 2);
    count += probe.steps;
  }
  return std::max({summary.error(), std::sqrt(squares / count / summary.kept), least_probe_error});
}

bool TuningSession::has_enough(Duration now) const {
  // Everything is measured against the first probe, and nothing is known yet about the scatter.
  const int least_steps = (probes_.empty() ? 2 : 1) * rules_.least_steps;
  if (now - opened_->time < rules_.least_time || std::ssize(steps_) < least_steps) return false;
  const double error = step_error();
  const bool far_too_slow = setting_ && summarise_steps(steps_).mean / probes_.front().step >
                                            1 + goal_.max_slowdown + 4 * error;
  return far_too_slow || std::ssize(steps_) >= rules_.most_steps ||
         error <= error_share_of_limit * goal_.max_slowdown;
}

Result<void> TuningSession::close_probe() {
  const TunedGpus::Meters closed = TRY(gpus_.read());
  const Duration span = closed.time - opened_->time;
  std::vector<Power> powers(closed.used.size());
  for (std::size_t i = 0; i < powers.size(); ++i)
    powers[i] = (closed.used[i] - opened_->used[i]) / span;
  const Power most = std::ranges::max(powers);
  if (most <= Power{}) return failure("the GPUs report no energy, so there is nothing to tune by");
  for (std::size_t i = busy_.size(); i < powers.size(); ++i) busy_.push_back(powers[i] > most / 2);

  const StepSummary summary = summarise_steps(steps_);
  Probe probe{.setting = setting_,
              .step = summary.mean,
              .steps = summary.kept,
              .other_power = closed.host,
              .step_error = step_error(),
              .power_error = std::hypot(0.4 * counter_step / span, 0.005)};
  for (std::size_t i = 0; i < powers.size(); ++i) {
    if (busy_[i]) {
      probe.gpu_power += powers[i];
    } else {
      probe.other_power += powers[i];
    }
  }
  const auto busy = static_cast<double>(std::ranges::count(busy_, true));
  probe.gpu_power = std::max(probe.gpu_power / busy, units::W);
  probe.other_power = probe.other_power / busy;
  probes_.push_back(probe);

  advice_ = TRY(advise(goal_, probes_));
  setting_ = finished() ? advice_.best.setting : advice_.next;
  TRY(gpus_.apply(setting_));
  steps_.clear();
  opened_.reset();
  warm_ups_left_ = 0;
  steps_to_skip_ = rules_.settling_steps;
  time_to_skip_ = rules_.least_time / 10;
  skipping_since_ = closed.time;
  if (rules_.settling_steps == 0) opened_ = TRY(gpus_.read());
  return {};
}

}  // namespace joulepod
