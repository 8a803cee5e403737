#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "operation/allowance/allowance.hpp"
#include "operation/ledger/query_settings.hpp"

namespace joulepod {

/// The last that holds counts.
enum class AllowanceState { unknown, within, projected_over, nearly_used, exceeded };

inline constexpr std::array<Named<AllowanceState>, 5> allowance_state_names{
    {{"unknown", AllowanceState::unknown},
     {"within", AllowanceState::within},
     {"projected_over", AllowanceState::projected_over},
     {"nearly_used", AllowanceState::nearly_used},
     {"exceeded", AllowanceState::exceeded}}};
constexpr const auto& names_of(AllowanceState /*value*/) { return allowance_state_names; }

/// A shorter time says too little of a month: one job would be projected over all of it.
inline constexpr Duration least_time_for_a_pace = 3 * units::day;

/// Amounts are in the allowance's unit.
struct AllowanceUse {
  Allowance allowance;
  std::optional<double> used;
  std::optional<double> used_share;
  /// By the month's end, at the mean pace of the time that the ledger covers.
  std::optional<double> projected;
  std::optional<double> projected_share;
  /// When that pace uses the allowance up, if that is still to come in the month.
  std::optional<Instant> runs_out;
  AllowanceState state = AllowanceState::unknown;
  /// Of the energy: "measured", "estimated" and so on.
  std::string evidence = "unknown";
  /// Some of the month's use is unknown, so the true figures may be higher.
  bool is_lower_bound = false;
};

void fields(auto& field, Like<AllowanceUse> auto& use) {
  field("account", use.allowance.account);
  field("measure", use.allowance.measure);
  field("unit", use.allowance.unit);
  field("allowance", use.allowance.amount);
  field("alert_share", use.allowance.alert_at);
  field("used", use.used);
  field("used_share", use.used_share);
  field("projected", use.projected);
  field("projected_share", use.projected_share);
  field("runs_out", use.runs_out);
  field("state", use.state);
  field("evidence", use.evidence);
  field("lower_bound", use.is_lower_bound);
}

struct AllowanceReport {
  /// "2026-07"
  std::string name;
  std::string timezone;
  Period month;
  std::vector<AllowanceUse> uses;
  /// Why a figure is unknown or too low, and what it rests on.
  std::vector<std::string> notes;
};

void fields(auto& field, Like<AllowanceReport> auto& report) {
  field("month", report.name);
  field("timezone", report.timezone);
  field("from", report.month.begin);
  field("to", report.month.end);
  field("allowances", report.uses);
  field("notes", report.notes);
}

/// `used` was used in `covered`, a part of the month. A month that `now` is past has no pace.
AllowanceUse judge_allowance(const Allowance& allowance, std::optional<double> used, Period covered,
                             Period month, Instant now);

/// Of the settings, it takes `period`, which is this month by default, `account` and the calendar.
Result<AllowanceReport> make_allowance_report(LedgerStore& ledger,
                                              std::span<const Allowance> allowances,
                                              const QuerySettings& settings,
                                              const FactorSource& factors, Instant now);

}  // namespace joulepod
