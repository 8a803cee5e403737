#pragma once

#include "model/site/site.hpp"

// Forecasts from a signal's own history. docs/grid-data.md has the method and its back-test.
namespace joulepod {

/// By here a forecast has faded into the typical profile.
inline constexpr Duration forecast_horizon = 14 * units::day;

/// The signal with a forecast from the end of its recording. One with no recording is unchanged.
Signal with_forecast(Signal signal);
/// Forecasts the grid past the end of its data.
void add_grid_forecast(Site& site);

/// What could be known at `cut`: the recording before it, the typical profile of that part alone,
/// and a forecast. It fails if the recording has nothing before `cut`.
Result<Signal> known_until(const Signal& signal, Instant cut);
/// The same for the grid, the price and the weather.
Result<Site> known_until(Site site, Instant cut);

}  // namespace joulepod
