#include "model/site/tariff.hpp"

#include <algorithm>

namespace joulepod {
namespace {

/// Daylight saving may skip midnight, and the day then begins with the jump.
Instant start_of_month(int year, int month, const TimeZone& zone) {
  Instant reading = from_civil({.year = year, .month = month}).value_or(Instant{});
  while (!zone.when_clocks_show(reading)) reading = reading + Timetable::step;
  return zone.when_clocks_show(reading)->first;
}

struct WindowReading {
  Energy energy;
  Duration covered;
  bool coarse = false;
};

WindowReading reading_in(std::span<const EnergyInterval> intervals, Period window,
                         Duration window_length) {
  WindowReading reading;
  const auto is_before = [&](const EnergyInterval& each) {
    return each.period.end <= window.begin;
  };
  auto next = std::ranges::partition_point(intervals, is_before);
  for (; !window.empty() && next != intervals.end() && next->period.begin < window.end; ++next) {
    const Period part = next->period.clipped_to(window);
    reading.energy += next->mean_power() * part.length();
    reading.covered += part.length();
    // Samples that are a few seconds off the window's edges do not change its mean.
    if (next->period.length() - part.length() > window_length / 10) reading.coarse = true;
  }
  return reading;
}

/// Empty if the charge does not apply in this month.
std::optional<MonthlyDemand> demand_in(const DemandCharge& charge, const TimeZone& zone,
                                       std::span<const EnergyInterval> facility, Period month,
                                       Period period) {
  MonthlyDemand demand{.name = charge.name, .month = month};
  Duration charged;
  Duration covered;
  for (Instant begin = month.begin; begin < month.end; begin = begin + charge.window) {
    if (!charge.when.contains(zone.clock_at(begin))) continue;
    const Period window = Period{begin, begin + charge.window}.clipped_to(month);
    const WindowReading reading = reading_in(facility, window.clipped_to(period), charge.window);
    charged += window.length();
    covered += reading.covered;
    if (reading.covered == Duration{}) continue;
    demand.coarse = demand.coarse || reading.coarse;
    // Where a part of the window is missing, its true mean is at least this.
    const Power mean = reading.energy / window.length();
    if (demand.peak && mean <= *demand.peak) continue;
    demand.peak = mean;
    demand.peak_window = window;
  }
  if (charged == Duration{}) return std::nullopt;
  demand.coverage = covered / charged;
  if (demand.peak) demand.charge = charge.per_kw * (*demand.peak / units::kW) * units::money;
  return demand;
}

}  // namespace

Period month_around(Instant t, const TimeZone& zone) {
  const CivilTime date = to_civil(floor_to(zone.clock_at(t), units::day));
  const Period month{start_of_month(date.year, date.month, zone),
                     start_of_month(date.year + date.month / 12, date.month % 12 + 1, zone)};
  // Where clocks go back across midnight, a month's last day shows again after the next has begun.
  return t < month.end ? month : month_around(month.end + units::day, zone);
}

std::vector<MonthlyDemand> demand_charges(const Tariff& tariff,
                                          std::span<const EnergyInterval> facility, Period period) {
  std::vector<MonthlyDemand> demands;
  for (Instant t = period.begin; t < period.end && !tariff.demand.empty();) {
    const Period month = month_around(t, tariff.zone);
    for (const DemandCharge& charge : tariff.demand) {
      if (auto demand = demand_in(charge, tariff.zone, facility, month, period))
        demands.push_back(*std::move(demand));
    }
    t = month.end;
  }
  return demands;
}

}  // namespace joulepod
