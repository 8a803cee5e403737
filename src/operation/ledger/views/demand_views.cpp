#include "operation/ledger/views/demand_views.hpp"

#include "base/formats/human.hpp"
#include "operation/ledger/views/report_views.hpp"

namespace joulepod {
namespace {

/// Its middle is in the same month in any zone.
std::string month_name(const ReportedDemand& demand) {
  return format_rfc3339(demand.month.begin + demand.month.length() / 2).substr(0, 7);
}

std::string_view demand_evidence(const ReportedDemand& demand) {
  if (!demand.peak) return "unknown";
  return demand.is_measured ? "measured" : "estimated";
}

}  // namespace

Json demand_json(const Report& report) {
  Json list = Json::array();
  for (const ReportedDemand& each : report.demand) {
    list.push_back(
        {{"name", each.name},
         {"month", month_name(each)},
         {"peak_kw", or_null(each.peak, units::kW)},
         {"peak_start", each.peak_window ? Json(format_rfc3339(each.peak_window->begin)) : Json()},
         {"cost", or_null(each.charge, units::money)},
         {"currency", each.currency},
         {"evidence", demand_evidence(each)},
         {"coverage", each.coverage},
         {"lower_bound", each.is_lower_bound()}});
  }
  return list;
}

Sheet demand_sheet(const Report& report) {
  Sheet sheet{{"Month", "Charge", "Peak", "From", "Cost", ""}, "llrlrl"};
  for (const ReportedDemand& each : report.demand) {
    const std::string cost =
        each.charge ? fmt::format("{}{:.2f} {}", each.is_lower_bound() ? "at least " : "",
                                  *each.charge / units::money, printable(each.currency))
                    : "unknown";
    sheet.rows.push_back({month_name(each), printable(each.name), format(each.peak),
                          each.peak_window ? site_time(report, each.peak_window->begin) : "", cost,
                          std::string(demand_evidence(each))});
  }
  return sheet;
}

std::vector<std::string> demand_notes(const Report& report) {
  if (report.demand.empty()) return {};
  std::string note =
      "A demand charge is for the whole site and month, and is in no other cost here.";
  const auto is_estimated = [](const ReportedDemand& each) {
    return each.peak && !each.is_measured;
  };
  if (std::ranges::any_of(report.demand, is_estimated))
    note +=
        " Where the facility meter lacks readings, the peak is estimated from the IT energy that "
        "the ledger knows.";
  if (std::ranges::any_of(report.demand, &ReportedDemand::is_lower_bound))
    note +=
        " Where the readings in this period miss a part of the month or are coarse, the bill may "
        "be higher.";
  return {note};
}

}  // namespace joulepod
