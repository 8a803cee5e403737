#include "model/hardware/curve_estimate.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <functional>

#include "model/hardware/plausible_curves.hpp"

namespace joulepod {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The covariance of the straying at two shares of the top setting.
using StrayKernel = std::function<double(double, double)>;

/// Matérn's correlation of order 3/2.
double matern(double a, double b, double length) {
  const double distance = std::sqrt(3.0) * std::abs(std::log(a / b)) / length;
  return (1 + distance) * std::exp(-distance);
}

/// The logarithm of speed or of power at a share of the top setting.
struct LogReading {
  double share = 0;
  double value = 0;
  double error = 0;
};

/// Speed or power, as each plausible curve and its straying explain the readings.
class Channel {
 public:
  /// With an `anchor`, each curve is first moved to pass through that reading.
  Channel(const std::vector<double>& table, const std::vector<LogReading>& readings,
          std::optional<LogReading> anchor, StrayKernel kernel, double drift)
      : table_(table.data(), PlausibleCurves::count, PlausibleCurves::settings),
        shift_(VectorXd::Zero(PlausibleCurves::count)),
        kernel_(std::move(kernel)) {
    if (anchor) shift_ = anchor->value - curves_at(anchor->share).array();
    const auto count = std::ssize(readings);
    MatrixXd covariance(count, count);
    misses_.resize(PlausibleCurves::count, count);
    for (Eigen::Index i = 0; i < count; ++i) {
      shares_.push_back(readings[i].share);
      misses_.col(i) = readings[i].value - curves_at(readings[i].share).array();
      for (Eigen::Index j = 0; j < count; ++j) {
        // The drift is a random walk from the first reading.
        covariance(i, j) = kernel_(readings[i].share, readings[j].share) +
                           drift * drift * static_cast<double>(std::min(i, j));
      }
      covariance(i, i) += readings[i].error * readings[i].error;
    }
    solver_.compute(covariance);
  }

  /// Of the readings, under each curve.
  [[nodiscard]] VectorXd log_likelihood() const {
    const MatrixXd whitened = solver_.matrixL().solve(misses_.transpose());
    return -0.5 * whitened.colwise().squaredNorm().transpose().array() -
           solver_.matrixLLT().diagonal().array().log().sum();
  }

  /// Each curve, bent towards the readings.
  [[nodiscard]] VectorXd at(double share) const {
    return curves_at(share) + misses_ * solver_.solve(links_to(share));
  }

  /// What the readings leave unknown about the straying at `share` less that at the top.
  [[nodiscard]] double variance_from_top(double share) const {
    const VectorXd links = links_to(share) - links_to(1);
    return kernel_(share, share) - 2 * kernel_(share, 1) + kernel_(1, 1) -
           links.dot(solver_.solve(links));
  }

 private:
  [[nodiscard]] VectorXd curves_at(double share) const {
    constexpr int last = PlausibleCurves::settings - 1;
    constexpr double lowest = PlausibleCurves::lowest_share;
    const double place = std::clamp((share - lowest) / (1 - lowest), 0.0, 1.0) * last;
    const int below = std::min(static_cast<int>(place), last - 1);
    return (below + 1 - place) * table_.col(below) + (place - below) * table_.col(below + 1) +
           shift_;
  }

  [[nodiscard]] VectorXd links_to(double share) const {
    VectorXd links(shares_.size());
    for (Eigen::Index i = 0; i < links.size(); ++i) links[i] = kernel_(share, shares_[i]);
    return links;
  }

  Eigen::Map<const MatrixXd> table_;
  VectorXd shift_;
  StrayKernel kernel_;
  std::vector<double> shares_;
  MatrixXd misses_;
  Eigen::LLT<MatrixXd> solver_;
};

Channel speed_channel(const MeasuredSweep& sweep, const PlausibleCurves& curves, double wiggle) {
  std::vector<LogReading> readings;
  readings.reserve(sweep.points.size());
  for (const SweepPoint& point : sweep.points) {
    readings.push_back({point.setting / sweep.top, std::log(point.speed), point.speed_error});
  }
  const LogReading highest = *std::ranges::max_element(readings, {}, &LogReading::share);
  const LogReading lowest = *std::ranges::min_element(readings, {}, &LogReading::share);
  const double slope = std::max(0.0, highest.value - lowest.value) /
                       std::max(0.05, std::log(highest.share / lowest.share));
  const Stray stray = curves.stray;
  const auto bend = [=](double share) {
    return (stray.speed_bend + stray.speed_bend_by_slope * slope) *
           (stray.speed_bend_at_top + 2 * (1 - share));
  };
  // The curves pass through one reading, and may all be off by its error.
  const double offset = 2 * std::hypot(wiggle, highest.error);
  const auto kernel = [=](double a, double b) {
    return bend(a) * bend(b) * matern(a, b, stray.bend_length) +
           wiggle * wiggle * matern(a, b, stray.wiggle_length) + offset * offset;
  };
  return {curves.speed, readings, highest, kernel, sweep.drift};
}

/// In shares of `sweep.top`. A cap says what power to expect; a clock says only how power falls.
std::optional<Channel> power_channel(const MeasuredSweep& sweep, const PlausibleCurves& curves) {
  std::vector<LogReading> readings;
  for (const SweepPoint& point : sweep.points) {
    if (!point.power) continue;
    readings.push_back(
        {point.setting / sweep.top, std::log(*point.power / sweep.top), point.power_error});
  }
  if (readings.empty()) return std::nullopt;
  std::optional<LogReading> anchor;
  if (sweep.knob == Knob::clock)
    anchor = *std::ranges::max_element(readings, {}, &LogReading::share);
  const auto kernel = [stray = curves.stray](double a, double b) {
    return stray.power_bend * stray.power_bend * matern(a, b, stray.bend_length) +
           stray.power_offset * stray.power_offset;
  };
  return Channel(curves.power, readings, anchor, kernel, 0);
}

}  // namespace

Result<std::vector<CurveEstimate>> estimate_curve(const MeasuredSweep& sweep,
                                                  std::span<const double> settings) {
  const PlausibleCurves& curves = *TRY(plausible_curves(sweep.knob));
  const Stray& stray = curves.stray;
  const std::array speeds{speed_channel(sweep, curves, stray.small_wiggle),
                          speed_channel(sweep, curves, stray.large_wiggle)};
  const std::optional<Channel> power = power_channel(sweep, curves);

  // A row for each curve, and a column for each size of wiggle.
  MatrixXd weights(PlausibleCurves::count, 2);
  weights.col(0) = speeds[0].log_likelihood().array() + std::log(1 - stray.large_wiggle_share);
  weights.col(1) = speeds[1].log_likelihood().array() + std::log(stray.large_wiggle_share);
  if (power) weights.colwise() += power->log_likelihood();
  weights = (weights.array() - weights.maxCoeff()).max(-100).exp();
  weights /= weights.sum();
  const VectorXd curve_weights = weights.rowwise().sum();

  const std::array at_top{speeds[0].at(1), speeds[1].at(1)};
  std::vector<CurveEstimate> estimates;
  for (const double setting : settings) {
    const double share = setting / sweep.top;
    double log_speed = 0;
    double loss = 0;
    double loss_squared = 0;
    for (int i = 0; i < 2; ++i) {
      const VectorXd here = speeds[i].at(share);
      const VectorXd losses = at_top[i] - here;
      log_speed += weights.col(i).dot(here);
      loss += weights.col(i).dot(losses);
      loss_squared += weights.col(i).dot(losses.cwiseAbs2()) +
                      weights.col(i).sum() * speeds[i].variance_from_top(share);
    }
    CurveEstimate estimate{setting, std::exp(log_speed), std::nullopt, loss,
                           std::sqrt(std::max(0.0, loss_squared - loss * loss))};
    if (power) estimate.power = sweep.top * std::exp(curve_weights.dot(power->at(share)));
    estimates.push_back(estimate);
  }
  return estimates;
}

}  // namespace joulepod
