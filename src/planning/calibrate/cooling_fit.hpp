#pragma once

#include <span>

#include "base/core/result.hpp"
#include "model/site/cooling.hpp"
#include "planning/calibrate/fit_error.hpp"

namespace joulepod {

/// The mean powers that both meters read in an hour, and that hour's weather.
struct MeteredHour {
  Period period;
  Power it;
  Power facility;
  OutdoorAir air;
};

struct CoolingFit {
  /// Fitted to all the hours.
  CoolingPlant plant;
  /// Each is the error of an hour's facility energy. The first is of the plant as it was given.
  MeanError unfitted;
  MeanError held_out;
  /// Of the mean PUE of the other hours, which shows what the weather adds.
  MeanError constant_held_out;
};

/// Each of this many stretches of time is predicted by a fit to the others. Single hours would not
/// do, since an hour is much like the next.
inline constexpr int cooling_folds = 5;
inline constexpr int fewest_metered_hours = 48;

/// `hours` is in order, and has at least `fewest_metered_hours`.
Result<CoolingFit> fit_cooling(const CoolingPlant& given, std::span<const MeteredHour> hours);

}  // namespace joulepod
