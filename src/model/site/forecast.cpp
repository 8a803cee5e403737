#include "model/site/forecast.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <numeric>

// A value is its hour's daily profile plus an error: y(t) = p(t) + e(t). The profile is smoothed
// exponentially from day to day. The error is a linear function of earlier errors and of the
// profile, fitted to the signal's own history by ridge regression and then run forward an hour at a
// time.
namespace joulepod {
namespace {

constexpr std::size_t day_hours = 24;
constexpr std::size_t week_hours = 7 * day_hours;

/// Up to here a forecast stands alone, before it begins to fade.
constexpr Duration forecast_trusted = 2 * units::day;

// Chosen on the 2023 data of four grids, where the back-test is flat around them.
constexpr Duration fitted_history = 365 * units::day;
constexpr double profile_gain = 0.06;
constexpr double weekly_gain = 0.15;
/// With little history the fit stays near this: the last error, decaying by so much an hour.
constexpr double usual_persistence = 0.95;

constexpr std::size_t term_count = 12;
using Terms = std::array<double, term_count>;

/// Takes a signal an hour at a time.
class HourlyModel {
 public:
  /// The profile starts as `first_day`, which then counts as one day of history.
  HourlyModel(const std::array<double, day_hours>& first_day, double mean)
      : profile_(first_day), mean_(mean) {}

  void observe(double value) {
    const std::size_t days = errors_.size() / day_hours;
    double& profile = profile_[errors_.size() % day_hours];
    const double error = value - profile;
    if (days >= 2) learn(terms(), error);
    advance(error);
    profile += std::max(profile_gain, 1 / static_cast<double>(days + 2)) * error;
  }

  /// Each of the next hours, within `least` and `most` even if the fit is unstable.
  std::vector<double> run_forward(std::size_t hours, double least, double most) && {
    const Terms weights = fit();
    std::vector<double> values;
    while (values.size() < hours) {
      const Terms now = terms();
      const double profile = profile_[errors_.size() % day_hours];
      values.push_back(std::clamp(
          std::inner_product(now.begin(), now.end(), weights.begin(), profile), least, most));
      advance(values.back() - profile);
    }
    return values;
  }

 private:
  /// The last three errors, those around this hour yesterday, what is usual at this hour of the
  /// week and at the one before, and the recent level. Then the profile's last two steps and its
  /// distance from the mean, which let the fit shift or flatten a profile that has gone stale.
  [[nodiscard]] Terms terms() const {
    const std::size_t t = errors_.size();
    const auto ago = [&](std::size_t hours) { return hours <= t ? errors_[t - hours] : 0; };
    const double profile = profile_[t % day_hours];
    return {ago(1),
            ago(2),
            ago(3),
            ago(23),
            ago(24),
            ago(25),
            weekly_[t % week_hours],
            last_weekly_,
            level_,
            profile - last_profiles_[0],
            last_profiles_[0] - last_profiles_[1],
            profile - mean_};
  }

  void advance(double error) {
    double& weekly = weekly_[errors_.size() % week_hours];
    last_profiles_ = {profile_[errors_.size() % day_hours], last_profiles_[0]};
    last_weekly_ = weekly;
    weekly += weekly_gain * (error - weekly);
    level_ += (error - level_) / day_hours;
    errors_.push_back(error);
  }

  void learn(const Terms& terms, double error) {
    for (std::size_t i = 0; i < term_count; ++i) {
      for (std::size_t k = 0; k < term_count; ++k) products_[i][k] += terms[i] * terms[k];
      targets_[i] += terms[i] * error;
    }
    ++samples_;
  }

  [[nodiscard]] Terms fit() const {
    // The penalty is the errors' variance, so that the fit does not depend on the unit.
    const double penalty = products_[0][0] > 0 ? products_[0][0] / samples_ : 1;
    using Vector = Eigen::Matrix<double, term_count, 1>;
    Eigen::Matrix<double, term_count, term_count> matrix;
    for (Eigen::Index i = 0; i < matrix.cols(); ++i)
      matrix.col(i) = Vector::Map(products_[i].data());
    matrix.diagonal().array() += penalty;
    Vector targets = Vector::Map(targets_.data());
    targets[0] += penalty * usual_persistence;
    Terms weights{};
    Vector::Map(weights.data()) = matrix.llt().solve(targets);
    return weights;
  }

  std::array<double, day_hours> profile_;
  double mean_;
  std::array<double, 2> last_profiles_{};
  std::array<double, week_hours> weekly_{};
  std::vector<double> errors_;
  double last_weekly_ = 0;
  double level_ = 0;
  std::array<Terms, term_count> products_{};
  Terms targets_{};
  double samples_ = 0;
};

std::optional<Recording> recorded_before(const Recording& recording, Instant cut) {
  std::vector<Period> gaps;
  for (const Period& gap : recording.gaps) {
    if (gap.end < cut) {
      gaps.push_back(gap);
    } else {
      cut = std::min(cut, gap.begin);
    }
  }
  const StepSeries& series = recording.series;
  cut = std::min(cut, series.period().end);
  const auto steps = std::ranges::lower_bound(series.edges(), cut) - series.edges().begin();
  if (steps == 0) return std::nullopt;
  std::vector<Instant> edges(series.edges().begin(), series.edges().begin() + steps);
  edges.push_back(cut);
  return Recording{{std::move(edges), {series.values().begin(), series.values().begin() + steps}},
                   std::move(gaps)};
}

}  // namespace

Signal with_forecast(Signal signal) {
  if (!signal.recording) return signal;
  const Period recorded = signal.recording->series.period();
  const Period past{std::max(recorded.begin, floor_to(recorded.end - fitted_history, units::h)),
                    recorded.end};
  const StepSeries history = signal.over(past);

  Instant t = floor_to(past.begin, units::h);
  std::array<double, day_hours> first_day{};
  for (std::size_t hour = 0; hour < day_hours; ++hour)
    first_day[hour] = signal.typical.at(t + static_cast<double>(hour) * units::h);
  HourlyModel model(first_day, history.integral(past) / (past.length() / units::s));
  for (; t < past.end; t = t + units::h) {
    const Period hour = Period{t, t + units::h}.clipped_to(past);
    model.observe(history.integral(hour) / (hour.length() / units::s));
  }

  std::vector<Instant> edges{past.end};
  std::vector<double> values;
  if (t > past.end) {
    edges.push_back(t);
    values.push_back(history.values().back());
  }
  const auto [least, most] = std::ranges::minmax(history.values());
  const auto [usual_least, usual_most] = std::ranges::minmax(signal.typical.values());
  for (const double value :
       std::move(model).run_forward(static_cast<std::size_t>(forecast_horizon / units::h),
                                    std::min(least, usual_least), std::max(most, usual_most))) {
    const double faded = std::clamp(
        (t - past.end - forecast_trusted) / (forecast_horizon - forecast_trusted), 0.0, 1.0);
    values.push_back(value + faded * (signal.typical.at(t) - value));
    t = t + units::h;
    edges.push_back(t);
  }
  signal.forecast.emplace(std::move(edges), std::move(values));
  return signal;
}

void add_grid_forecast(Site& site) {
  if (site.grid) site.grid->g_per_kwh = with_forecast(std::move(site.grid->g_per_kwh));
}

Result<Signal> known_until(const Signal& signal, Instant cut) {
  if (!signal.recording) return signal;
  std::optional<Recording> known = recorded_before(*signal.recording, cut);
  if (!known) {
    return bad_input(
        "{} begins {} UTC, which leaves no history to forecast from; give a later time",
        signal.source, format_time(signal.recording->series.period().begin));
  }
  Signal then = Signal::recorded(*std::move(known), signal.source);
  then.typical_source = "the means of its known part by month and hour";
  return with_forecast(std::move(then));
}

Result<Site> known_until(Site site, Instant cut) {
  std::vector<Signal*> signals;
  if (site.grid) signals.push_back(&site.grid->g_per_kwh);
  if (site.tariff) signals.push_back(&site.tariff->per_mwh);
  if (auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) {
    signals.push_back(&cooling->weather.temperature_c);
    signals.push_back(&cooling->weather.humidity_percent);
  }
  for (Signal* signal : signals) *signal = TRY(known_until(*signal, cut));
  return site;
}

}  // namespace joulepod
