#include "model/site/timetable.hpp"

#include <algorithm>

namespace joulepod {

bool ClockWindow::is_in_season(int day) const {
  return std::ranges::any_of(seasons, [&](const Season& season) {
    return season.first <= season.last ? day >= season.first && day <= season.last
                                       : day >= season.first || day <= season.last;
  });
}

bool ClockWindow::is_in_hours(Duration since_midnight) const {
  return std::ranges::any_of(hours, [&](const Hours& span) {
    return span.from < span.to ? since_midnight >= span.from && since_midnight < span.to
                               : since_midnight >= span.from || since_midnight < span.to;
  });
}

bool ClockWindow::contains(Instant reading) const {
  const Instant midnight = floor_to(reading, units::day);
  if (!is_in_hours(reading - midnight)) return false;
  const CivilTime date = to_civil(midnight);
  const int day = 100 * date.month + date.day;
  const bool is_holiday = std::ranges::binary_search(holidays, 10000 * date.year + day);
  return weekdays[is_holiday ? 0 : date.weekday] && is_in_season(day);
}

double Timetable::at(Instant t) const {
  const Instant reading = zone.clock_at(t);
  for (const Entry& entry : entries) {
    if (entry.when.contains(reading)) return entry.value;
  }
  return otherwise;
}

}  // namespace joulepod
