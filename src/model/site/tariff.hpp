#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/site/energy_interval.hpp"
#include "model/site/signal.hpp"
#include "model/site/timetable.hpp"

namespace joulepod {

/// A price on each calendar month's highest mean power over a window.
struct DemandCharge {
  std::string name;
  /// In the tariff's currency, for each month.
  double per_kw = 0;
  /// Windows follow each other from midnight, as a utility's meter has them.
  Duration window = 15 * units::min;
  /// Only the windows that begin in these times count.
  ClockWindow when;
};

struct Tariff {
  /// The price of energy. Time-of-day rates are its timetable.
  Signal per_mwh;
  std::string currency;
  /// They add up. `footprint` leaves them out, since no one job causes the site's peak.
  std::vector<DemandCharge> demand;
  /// Of the demand charges' months and hours.
  TimeZone zone = TimeZone();
};

/// One demand charge in one month.
struct MonthlyDemand {
  std::string name;
  /// The whole calendar month.
  Period month;
  /// The window with the highest mean power, that power and its price. All are empty if no reading
  /// falls in the charge's times.
  std::optional<Period> peak_window;
  std::optional<Power> peak;
  std::optional<Money> charge;
  /// The share of the charge's times in the whole month that the readings cover.
  double coverage = 0;
  /// Some readings are longer than the window or straddle two, which flattens a peak.
  bool coarse = false;

  /// The bill may be higher than `charge`.
  [[nodiscard]] bool is_lower_bound() const { return coarse || coverage < 1 - 1e-9; }
};

/// Each of the tariff's demand charges, in each month that `period` touches and in which the charge
/// applies. `facility` is in order and without overlaps, and only its part in `period` counts.
std::vector<MonthlyDemand> demand_charges(const Tariff& tariff,
                                          std::span<const EnergyInterval> facility, Period period);

/// The calendar month that `t` is in, by the zone's clocks.
Period month_around(Instant t, const TimeZone& zone);

}  // namespace joulepod
