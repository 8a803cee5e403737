#include "model/site/timetable.hpp"

#include <algorithm>

namespace joulepod {

bool ClockWindow::contains(Instant reading) const {
  const Instant midnight = floor_to(reading, units::day);
  const Duration clock = reading - midnight;
  const auto has_clock = [&](const Hours& span) {
    return span.from < span.to ? clock >= span.from && clock < span.to
                               : clock >= span.from || clock < span.to;
  };
  if (std::ranges::none_of(hours, has_clock)) return false;

  const CivilTime date = to_civil(midnight);
  const int day = 100 * date.month + date.day;
  const auto has_day = [&](const Season& season) {
    return season.first <= season.last ? day >= season.first && day <= season.last
                                       : day >= season.first || day <= season.last;
  };
  const bool is_holiday = std::ranges::binary_search(holidays, 10000 * date.year + day);
  return weekdays[is_holiday ? 0 : date.weekday] && std::ranges::any_of(seasons, has_day);
}

double Timetable::at(Instant t) const {
  const Instant reading = zone.clock_at(t);
  for (const Entry& entry : entries) {
    if (entry.when.contains(reading)) return entry.value;
  }
  return otherwise;
}

}  // namespace joulepod
