#include "operation/ledger/report_period.hpp"

#include "base/core/limits.hpp"

namespace joulepod {
namespace {

/// A longer gap in the usage means that a clock was wrong on one side of it.
constexpr Duration longest_gap_in_a_history = 3660 * units::day;

/// Stretches of days with usage, within the filter's ends.
std::vector<Period> histories_in(LedgerSnapshot& ledger, const UsageFilter& filter) {
  std::vector<Period> days;
  for (const std::int64_t number : ledger.usage_days()) {
    const Period day{instant_at_ms(number * day_ms), instant_at_ms((number + 1) * day_ms)};
    if ((filter.from && day.end <= *filter.from) || (filter.to && day.begin >= *filter.to))
      continue;
    days.push_back(day);
  }
  return join_periods(std::move(days), longest_gap_in_a_history);
}

/// In whole seconds. The day itself, if all of its usage has been replaced.
Period usage_on(LedgerSnapshot& ledger, Period day) {
  Period used{day.end, day.begin};
  ledger.scan_usage(day, LedgerSnapshot::Detail::sums, [&](const UsageGroup& usage) {
    const Segment extent = usage.extent();
    used.begin = std::min(used.begin, floor_to(instant_at_ms(extent.start_ms), units::s));
    used.end = std::max(used.end, Instant{ceil_to(from_ms(extent.end_ms), units::s)});
    return true;
  });
  return used.empty() ? day : used;
}

ReportPeriod fill_open_ends(LedgerSnapshot& ledger, const UsageFilter& filter, Instant now) {
  std::vector<Period> histories = histories_in(ledger, filter);
  if (histories.empty()) {
    const Instant begin = filter.from.value_or(filter.to.value_or(Instant{units::s}) - units::s);
    return {.period = {begin, begin + units::s}, .has_usage = false};
  }
  const Instant anchor = filter.from.value_or(filter.to.value_or(now));
  const auto nearest = std::ranges::min_element(histories, {}, [&](Period each) {
    return time_between(each, {anchor, anchor});
  });
  const Period days = *nearest;
  histories.erase(nearest);

  Period period{
      filter.from ? *filter.from : usage_on(ledger, {days.begin, days.begin + units::day}).begin,
      filter.to ? *filter.to : usage_on(ledger, {days.end - units::day, days.end}).end};
  if (period.empty() && filter.to) period.begin = period.end - units::s;
  if (period.empty()) period.end = period.begin + units::s;
  if (period.length() > limits::report_period && !filter.from) {
    histories.push_back({period.begin, period.end - limits::report_period});
    period.begin = histories.back().end;
  }
  return {.period = period, .stray = std::move(histories)};
}

}  // namespace

Result<ReportPeriod> period_to_report(LedgerSnapshot& ledger, const UsageFilter& filter,
                                      Instant now) {
  ReportPeriod found = filter.from && filter.to ? ReportPeriod{.period = {*filter.from, *filter.to}}
                                                : fill_open_ends(ledger, filter, now);
  if (found.period.empty()) return bad_input("--to must be after --from");
  if (found.period.length() > limits::report_period)
    return bad_input("the period is past the limit of 30 years; give --from and --to");
  return found;
}

Period with_meters(LedgerSnapshot& ledger, const UsageFilter& filter, const ReportPeriod& usage) {
  if (!filter.admits_all_usage()) return usage.period;
  std::optional<Period> period = usage.has_usage ? std::optional(usage.period) : std::nullopt;
  for (const StoredMeter& each : ledger.meters()) {
    if (!each.extent) continue;
    const Period read{filter.from.value_or(floor_to(each.extent->begin, units::s)),
                      filter.to.value_or(Instant{ceil_to(each.extent->end.since_epoch, units::s)})};
    const Period wider = period.value_or(read).extended_to(read);
    const bool is_stray = period && time_between(*period, read) > longest_gap_in_a_history;
    if (!read.empty() && !is_stray && wider.length() <= limits::report_period) period = wider;
  }
  return period.value_or(usage.period);
}

}  // namespace joulepod
