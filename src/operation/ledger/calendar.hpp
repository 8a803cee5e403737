#pragma once

#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "base/core/time.hpp"
#include "base/formats/time_zone.hpp"

namespace joulepod {

class LedgerStore;

enum class CalendarUnit { day, week, month };

struct CalendarStep {
  /// "2026-07-14", "2026-W29" or "2026-07"
  std::string name;
  Period period;
};

struct NamedZone {
  std::string name = "UTC";
  TimeZone rules{Duration{}};
};

/// Where a site's days, weeks and months begin. A closed period keeps the zone that it was closed
/// in, so that its name goes on meaning the same hours, and the next period starts where it ends.
/// A `reading` is what clocks show, as if it were UTC.
class Calendar {
 public:
  /// UTC.
  Calendar() = default;
  static Result<Calendar> of(LedgerStore& ledger, const std::string& site_zone);

  [[nodiscard]] const NamedZone& site_zone() const { return site_zone_; }
  [[nodiscard]] const NamedZone& zone_at(Instant t) const;
  /// The first time, or for a reading that daylight saving skips, that of an hour later.
  [[nodiscard]] Instant when_clocks_show(Instant reading) const;
  /// In order, and cut to the period. Weeks are those of ISO 8601.
  [[nodiscard]] std::vector<CalendarStep> steps(Period period, CalendarUnit unit) const;

 private:
  NamedZone site_zone_;
  std::vector<std::pair<Period, NamedZone>> closed_;
};

}  // namespace joulepod
