#pragma once

#include <array>
#include <cmath>

#include "inputs/site/grid_file.hpp"
#include "model/site/forecast.hpp"
#include "planning/plan/start_search.hpp"
#include "support/testing.hpp"

// The forecaster's back-test, for a 6 h job that may wait 24 h.
namespace joulepod::test {

inline constexpr std::array<std::string_view, 4> published_zones{"GB", "DE", "US-CAL-CISO",
                                                                 "US-TEX-ERCO"};

inline std::string published_grid(std::string_view zone, int year) {
  return in_data(fmt::format("grid/emaps_{}_{}_hourly.csv", zone, year));
}

/// The mean of each hour over 14 days, plus the last error decaying by 0.95 an hour.
inline StepSeries reference_forecast(const StepSeries& actual, Period window) {
  const Instant now = window.begin;
  const auto profile = [&](int hour) {
    double sum = 0;
    for (int day = 1; day <= 14; ++day)
      sum += actual.at(now + (hour % 24) * units::h - day * units::day);
    return sum / 14;
  };
  double error = actual.at(now - units::h) - profile(23);
  std::vector<Instant> edges{now};
  std::vector<double> values;
  for (int hour = 0; edges.back() < window.end; ++hour) {
    error *= 0.95;
    values.push_back(profile(hour) + error);
    edges.push_back(edges.back() + units::h);
  }
  return {std::move(edges), std::move(values)};
}

/// Shares of the saving that hindsight gives.
struct Backtest {
  double forecaster = 0;
  double reference = 0;
};

/// Submits a job every `stride`, from the file's 15th day on.
inline Backtest backtest(const std::string& path, Duration stride) {
  constexpr Duration job = 6 * units::h;
  Warnings warnings;
  const Signal grid = must(read_grid_file(path, {}, warnings)).g_per_kwh;
  const StepSeries& actual = grid.recording.value().series;
  Backtest saved;
  double hindsight = 0;
  for (Instant now = actual.period().begin + 14 * units::day;
       now + units::day + job <= actual.period().end; now = now + stride) {
    const Period window{now, now + units::day + job};
    const auto saving_on = [&](const StepSeries& believed) {
      const Instant start = improving_starts(believed, job, now, now + units::day).back().start;
      return actual.integral({now, now + job}) - actual.integral({start, start + job});
    };
    hindsight += saving_on(grid.over(window));
    saved.forecaster += saving_on(must(known_until(grid, now)).over(window));
    saved.reference += saving_on(reference_forecast(actual, window));
  }
  return {saved.forecaster / hindsight, saved.reference / hindsight};
}

}  // namespace joulepod::test
