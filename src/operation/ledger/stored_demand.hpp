#pragma once

#include <string>
#include <vector>

#include "base/core/fields.hpp"
#include "model/site/tariff.hpp"

namespace joulepod {

/// A demand charge, as a closed period's factors keep it.
struct StoredDemandCharge {
  std::string name;
  double per_kw = 0;
  Duration window;
  std::vector<ClockWindow::Season> seasons;
  /// Bit 0 is Sunday.
  int weekdays = 0;
  std::vector<ClockWindow::Hours> hours;
  std::vector<int> holidays;

  static StoredDemandCharge of(const DemandCharge& charge) {
    return {.name = charge.name,
            .per_kw = charge.per_kw,
            .window = charge.window,
            .seasons = charge.when.seasons,
            .weekdays = static_cast<int>(charge.when.weekdays.to_ulong()),
            .hours = charge.when.hours,
            .holidays = charge.when.holidays};
  }

  [[nodiscard]] DemandCharge charge() const {
    return {.name = name,
            .per_kw = per_kw,
            .window = window,
            .when = {.seasons = seasons,
                     .weekdays = static_cast<unsigned>(weekdays),
                     .hours = hours,
                     .holidays = holidays}};
  }
};

void fields(auto& field, Like<ClockWindow::Season> auto& season) {
  field("first", season.first);
  field("last", season.last);
}

void fields(auto& field, Like<ClockWindow::Hours> auto& hours) {
  field("from_s", hours.from);
  field("to_s", hours.to);
}

void fields(auto& field, Like<StoredDemandCharge> auto& charge) {
  field("name", charge.name);
  field("per_kw", charge.per_kw);
  field("window_s", charge.window);
  field("seasons", charge.seasons);
  field("weekdays", charge.weekdays);
  field("hours", charge.hours);
  field("holidays", charge.holidays);
}

}  // namespace joulepod
