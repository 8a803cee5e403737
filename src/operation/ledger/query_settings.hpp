#pragma once

#include "base/formats/setting.hpp"
#include "operation/ledger/receipt.hpp"
#include "operation/ledger/report.hpp"

// The flags of `jobs`, `report`, `waste` and `savings`, which are also the parameters of the
// server's routes.

namespace joulepod {

struct QuerySettings {
  OptionalSetting period, from, to, user, account, partition, profile, nodes, by, ids, limit,
      offset, sort, now;
  /// For periods, and for times that name no zone.
  Calendar calendar;
};

inline constexpr std::array<SettingKey<QuerySettings>, 8> filter_keys{{
    {"period", &QuerySettings::period, "PERIOD",
     "A year, quarter, month or day at the site: 2026-Q3"},
    {"from", &QuerySettings::from, "TIME", "A time, or how long ago: 7d"},
    {"to", &QuerySettings::to, "TIME", "The end, which is not included"},
    {"user", &QuerySettings::user, "NAME", "Only this user's jobs"},
    {"account", &QuerySettings::account, "NAME", "Only this account's jobs"},
    {"partition", &QuerySettings::partition, "NAME", "Only this partition's jobs"},
    {"profile", &QuerySettings::profile, "NAME", "Only what ran under this profile"},
    {"nodes", &QuerySettings::nodes, "LIST", "Only these nodes: dgx[001-032]"},
}};
inline constexpr std::array<SettingKey<QuerySettings>, 1> report_keys{{
    {"by", &QuerySettings::by, "KEYS",
     "user (default), account, partition, profile, node, cluster, month, week, day, or on a server "
     "group; or several: account,month"},
}};
inline constexpr std::array<SettingKey<QuerySettings>, 3> job_list_keys{{
    {"limit", &QuerySettings::limit, "N", "At most this many, the latest first"},
    {"offset", &QuerySettings::offset, "N", "Pass over this many"},
    {"sort", &QuerySettings::sort, "FIGURE",
     "The largest first by energy, carbon, cost, time, waste, saving or a key of --json; "
     "FIGURE:asc turns "
     "it round"},
}};

Result<UsageFilter> read_filter(const QuerySettings& settings, Instant now, Warnings& warnings);
Result<ReportQuery> read_report_query(const QuerySettings& settings, Instant now,
                                      Warnings& warnings);
Result<JobQuery> read_job_query(const QuerySettings& settings, int usual_limit, Instant now,
                                Warnings& warnings);

}  // namespace joulepod
