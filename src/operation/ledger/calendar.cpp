#include "operation/ledger/calendar.hpp"

#include "operation/ledger/store.hpp"

namespace joulepod {
namespace {

Instant first_time_of(const TimeZone& zone, Instant reading) {
  while (true) {
    if (const auto times = zone.when_clocks_show(reading)) return times->first;
    reading = reading + units::h;
  }
}

Instant start_of_unit(Instant reading, CalendarUnit unit) {
  const CivilTime date = to_civil(reading);
  int days_into_it = 0;
  if (unit == CalendarUnit::week) days_into_it = (date.weekday + 6) % 7;
  if (unit == CalendarUnit::month) days_into_it = date.day - 1;
  return floor_to(reading, units::day) - days_into_it * units::day;
}

Instant start_of_next_unit(Instant start, CalendarUnit unit) {
  if (unit == CalendarUnit::day) return start + units::day;
  return start_of_unit(start + (unit == CalendarUnit::week ? 7 : 31) * units::day, unit);
}

std::string name_of_unit(Instant start, CalendarUnit unit) {
  if (unit != CalendarUnit::week)
    return format_rfc3339(start).substr(0, unit == CalendarUnit::day ? 10 : 7);
  // A week is of the year that its Thursday is in.
  const Instant thursday = start + 3 * units::day;
  const int year = to_civil(thursday).year;
  const Duration into_year = thursday - from_civil({.year = year}).value();
  return fmt::format("{}-W{:02}", year, static_cast<int>(into_year / (7 * units::day)) + 1);
}

}  // namespace

Result<Calendar> Calendar::of(LedgerStore& ledger, const std::string& site_zone) {
  Calendar calendar;
  calendar.site_zone_.rules = TRY(TimeZone::parse(site_zone));
  calendar.site_zone_.name = site_zone;
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    for (const Closure& closure : snapshot.closed_periods()) {
      const TimeZone rules = TRY(TimeZone::parse(closure.timezone));
      calendar.closed_.emplace_back(closure.period,
                                    NamedZone{.name = closure.timezone, .rules = rules});
    }
    return {};
  }));
  return calendar;
}

const NamedZone& Calendar::zone_at(Instant t) const {
  for (const auto& [period, zone] : closed_) {
    if (period.begin <= t && t < period.end) return zone;
  }
  return site_zone_;
}

Instant Calendar::when_clocks_show(Instant reading) const {
  for (const auto& [period, zone] : closed_) {
    const Instant t = first_time_of(zone.rules, reading);
    if (period.begin <= t && t <= period.end) return t;
  }
  return first_time_of(site_zone_.rules, reading);
}

std::vector<CalendarStep> Calendar::steps(Period period, CalendarUnit unit) const {
  std::vector<CalendarStep> all;
  Instant reached = period.begin;
  // No zone is a day behind UTC.
  Instant start = start_of_unit(std::max(Instant{}, period.begin - units::day), unit);
  while (reached < period.end) {
    const Instant next = start_of_next_unit(start, unit);
    const Period part{reached, std::min(period.end, when_clocks_show(next))};
    if (!part.empty()) {
      all.push_back({.name = name_of_unit(start, unit), .period = part});
      reached = part.end;
    }
    start = next;
  }
  return all;
}

}  // namespace joulepod
