#include "operation/allowance/allowance_use.hpp"

#include <algorithm>
#include <map>

#include "base/formats/human.hpp"
#include "inputs/site/energy_units.hpp"
#include "operation/ledger/report_period.hpp"
#include "operation/ledger/views/ledger_views.hpp"

namespace joulepod {
namespace {

/// A ledger may be this far behind, or start this late, without a note.
constexpr Duration usual_ledger_delay = units::day;

Result<CalendarStep> month_asked_for(const QuerySettings& settings, Instant now) {
  Warnings none;
  const UsageFilter filter =
      TRY(read_filter({.period = settings.period, .calendar = settings.calendar}, now, none));
  const Instant t = filter.from.value_or(now);
  const Period around{std::max(Instant{}, t - 32 * units::day), t + 32 * units::day};
  for (const CalendarStep& month : settings.calendar.steps(around, CalendarUnit::month)) {
    if (t >= month.period.end) continue;
    if (!settings.period || month.period == Period{*filter.from, *filter.to}) return month;
    break;
  }
  return bad_input("an allowance is for a month; give --period one, such as 2026-07");
}

/// The part of `period` between the ledger's first usage and its last.
Result<Period> part_in_ledger(LedgerStore& ledger, Period period) {
  Period covered;
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    const ReportPeriod all = TRY(period_to_report(snapshot, {}, period.end));
    if (all.has_usage) covered = all.period.clipped_to(period);
    return {};
  }));
  return covered;
}

class AllowanceReporter {
 public:
  AllowanceReporter(AllowanceReport& report, const Report& usage, Period covered, Instant now)
      : report_(report), usage_(usage), covered_(covered), now_(now) {
    for (const ReportRow& row : usage.rows) {
      if (row.is_remainder) continue;
      accounts_.push_back(row.name);
      // An allowance is held against all that is known today, also in a closed month.
      tallies_[row.name] = row.tally;
      tallies_[row.name].add(row.adjustment);
    }
    if (covered.begin - report.month.begin > usual_ledger_delay) {
      is_partial_ = true;
      note(fmt::format("The ledger begins at {} UTC, so earlier use is unknown.",
                       format_time(covered.begin)));
    }
    if (std::min(now, report.month.end) - covered.end > usual_ledger_delay) {
      is_partial_ = true;
      note(fmt::format("The ledger ends at {} UTC, so later use is unknown.",
                       format_time(covered.end)));
    }
    if (now < report.month.end && covered.length() < least_time_for_a_pace)
      note(fmt::format("A projection needs {:g} days of the month.",
                       least_time_for_a_pace / units::day));
  }

  AllowanceUse use_of(const Allowance& allowance) {
    const auto found = tallies_.find(allowance.account);
    std::optional<double> used;
    if (can_count(allowance))
      used =
          found == tallies_.end() ? use_with_no_jobs(allowance) : use_in(found->second, allowance);
    AllowanceUse use = judge_allowance(allowance, used, covered_, report_.month, now_);
    if (!used) return use;
    const Tally& tally = found == tallies_.end() ? usage_.total.tally : found->second;
    use.evidence = name_of(tally.evidence());
    use.is_lower_bound = is_partial_;
    if (found != tallies_.end() && tally[Tally::unknown_gpu_s] > 0) {
      use.is_lower_bound = true;
      note(fmt::format("The energy of {} GPU-hours of {} is unknown.",
                       format_number(tally[Tally::unknown_gpu_s] / 3600),
                       quote(allowance.account)));
    }
    return use;
  }

 private:
  void note(std::string text) {
    if (std::ranges::count(report_.notes, text) == 0) report_.notes.push_back(std::move(text));
  }

  bool can_count(const Allowance& allowance) {
    const FactorSources& sources = usage_.sources.front();
    if (allowance.measure == AllowanceMeasure::carbon && !sources.grid) {
      note("Carbon is unknown, as the site has no grid; name one in the config's [site].");
      return false;
    }
    if (allowance.measure != AllowanceMeasure::cost) return true;
    if (sources.currency && is_same_currency(*sources.currency, allowance.unit)) return true;
    note(sources.currency
             ? fmt::format("The site's prices are in {}, and not in {}; use one currency.",
                           *sources.currency, allowance.unit)
             : "Cost is unknown, as the site has no price; name one in the config's [site].");
    return false;
  }

  double use_with_no_jobs(const Allowance& allowance) {
    const auto close = nearest(allowance.account, accounts_);
    note(fmt::format("The ledger has no job of {} in this month{}", quote(allowance.account),
                     close ? fmt::format("; did you mean {}?", quote(*close)) : "."));
    return 0;
  }

  std::optional<double> use_in(const Tally& tally, const Allowance& allowance) {
    const FiledFigures figures = tally.figures();
    std::optional<double> used = figures.facility_energy_kwh;
    if (allowance.measure == AllowanceMeasure::carbon) used = figures.carbon_kg;
    if (allowance.measure == AllowanceMeasure::cost) used = figures.cost;
    if (!used) {
      note(fmt::format("The {} of the jobs of {} is unknown; see joulepod report --by account.",
                       name_in(allowance_measure_names, allowance.measure),
                       quote(allowance.account)));
    }
    return used;
  }

  AllowanceReport& report_;
  const Report& usage_;
  Period covered_;
  Instant now_;
  bool is_partial_ = false;
  std::vector<std::string> accounts_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace

AllowanceUse judge_allowance(const Allowance& allowance, std::optional<double> used, Period covered,
                             Period month, Instant now) {
  AllowanceUse use{.allowance = allowance, .used = used};
  if (!used) return use;
  use.used_share = *used / allowance.amount;
  if (now < month.end && covered.length() >= least_time_for_a_pace) {
    use.projected = *used * ((month.end - covered.begin) / covered.length());
    use.projected_share = *use.projected / allowance.amount;
  }
  use.state = AllowanceState::within;
  if (use.projected > allowance.amount) use.state = AllowanceState::projected_over;
  if (use.used_share >= allowance.alert_at) use.state = AllowanceState::nearly_used;
  if (*used > allowance.amount) use.state = AllowanceState::exceeded;
  if (use.projected > allowance.amount && *used <= allowance.amount)
    use.runs_out = floor_to(covered.begin + covered.length() / *use.used_share, units::min);
  return use;
}

Result<AllowanceReport> make_allowance_report(LedgerStore& ledger,
                                              std::span<const Allowance> allowances,
                                              const QuerySettings& settings,
                                              const FactorSource& factors, Instant now) {
  const CalendarStep month = TRY(month_asked_for(settings, now));
  AllowanceReport report{.name = month.name,
                         .timezone = settings.calendar.zone_at(month.period.begin).name,
                         .month = month.period};
  for (const Allowance& allowance : allowances) {
    if (!settings.account || settings.account->text == allowance.account)
      report.uses.push_back({allowance});
  }
  if (settings.account && report.uses.empty()) {
    return not_found(
        "the account {} has no allowance; give it a table under [allowances] in the config",
        quote(settings.account->text));
  }
  if (report.uses.empty()) return report;

  const Period covered = TRY(part_in_ledger(ledger, month.period.clipped_to({Instant{}, now})));
  Report usage;
  if (!covered.empty()) {
    const ReportQuery query{.filter = {.from = covered.begin, .to = covered.end},
                            .by = {Grouping::account},
                            .now = now,
                            .with_timeline = false,
                            .calendar = settings.calendar};
    usage = TRY(make_report(ledger, query, factors));
  }
  if (usage.rows.empty()) {
    report.notes.emplace_back("The ledger has nothing of this month, so all use is unknown.");
    return report;
  }
  AllowanceReporter reporter(report, usage, covered, now);
  for (AllowanceUse& use : report.uses) use = reporter.use_of(use.allowance);
  report.notes.push_back(fmt::format(
      "Cooling: {}{}.", usage.total.tally[Tally::measured_pue_mj] > 0 ? "metered, or else " : "",
      usage.sources.front().cooling));
  return report;
}

}  // namespace joulepod
