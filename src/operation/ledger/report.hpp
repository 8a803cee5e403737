#pragma once

#include "operation/ledger/balance.hpp"
#include "operation/ledger/calendar.hpp"
#include "operation/ledger/demand.hpp"
#include "operation/ledger/pricing.hpp"
#include "operation/ledger/saving_sums.hpp"

namespace joulepod {

enum class Grouping { user, account, partition, profile, node, group, cluster, month, week, day };

inline constexpr std::array<Named<Grouping>, 10> grouping_names{{{"user", Grouping::user},
                                                                 {"account", Grouping::account},
                                                                 {"partition", Grouping::partition},
                                                                 {"profile", Grouping::profile},
                                                                 {"node", Grouping::node},
                                                                 {"group", Grouping::group},
                                                                 {"cluster", Grouping::cluster},
                                                                 {"month", Grouping::month},
                                                                 {"week", Grouping::week},
                                                                 {"day", Grouping::day}}};

inline constexpr std::size_t most_grouping_keys = 4;
inline constexpr std::size_t most_report_rows = 200'000;

constexpr bool is_of_owner(Grouping by) {
  return by == Grouping::user || by == Grouping::account || by == Grouping::partition;
}

constexpr std::optional<CalendarUnit> calendar_unit_of(Grouping by) {
  if (by == Grouping::month) return CalendarUnit::month;
  if (by == Grouping::week) return CalendarUnit::week;
  if (by == Grouping::day) return CalendarUnit::day;
  return std::nullopt;
}

struct ReportQuery {
  UsageFilter filter;
  /// At most one of them is a unit of the calendar.
  std::vector<Grouping> by{Grouping::user};
  /// For Grouping::group: today's groups, and the kind that is asked for.
  NodeGroupings groupings;
  std::string group_kind;
  Instant now;
  /// Only charts need it.
  bool with_timeline = true;
  /// Polled during the work, which fails once it returns true.
  std::function<bool()> abandoned;
  Calendar calendar;
};

struct ReportRow {
  /// Its keys, joined.
  std::string name;
  /// One for each of the report's groupings.
  std::vector<std::string> keys;
  /// Of its day, week or month, within the report's period.
  Instant start;
  /// It is for usage that has no such name, as "(idle)" and "(none)" are.
  bool is_remainder = false;
  std::int64_t jobs = 0;
  Tally tally;
  /// What late data and revised factors would add to the closed periods.
  Tally adjustment;
};

struct Report {
  Period period;
  NamedZone zone;
  std::vector<Grouping> by;
  /// The earliest first, and then the largest.
  std::vector<ReportRow> rows;
  ReportRow total;
  SavingSums saved;
  /// The site's, if it has readings, and then the groups'.
  std::vector<MeterBalance> balances;
  /// A closed period has had readings imported or removed since.
  bool has_late_readings = false;
  /// They are the whole site's, and in no row's cost.
  std::vector<ReportedDemand> demand;
  /// The period in steps, for charts.
  std::vector<std::pair<Period, Tally>> timeline;
  std::vector<Closure> closures;
  std::vector<Reopening> reopenings;
  /// Times with usage that is dated decades from the rest, and left out.
  std::vector<Period> stray;
  bool wholly_closed = false;
  bool adjusted = false;
  std::vector<FactorSources> sources;
  /// IT energy by how it is known.
  std::map<Method, Energy> gpu_methods, host_methods;
  std::int64_t undated_jobs = 0;
  /// Jobs' unseen GPU time during which their nodes were metered, as idle and unattributed.
  Duration unseen_but_counted;
};

Result<Report> make_report(LedgerStore& ledger, const ReportQuery& query,
                           const FactorSource& source);

/// What an auditor needs to recompute a report: each usage row that it counts, cut to the period,
/// with its mean factors.
struct AuditLine {
  Period period;
  const Label& label;
  const std::string& node;
  const std::string& job_id;
  Tally tally;
  const FactorSources& sources;
};
/// It stops at the first failure of `visit`.
Result<void> for_each_audit_line(LedgerStore& ledger, const ReportQuery& query,
                                 const FactorSource& source,
                                 const std::function<Result<void>(const AuditLine&)>& visit);

}  // namespace joulepod
