#include "operation/ledger/views/balance_views.hpp"

#include <cmath>
#include <span>

#include "base/formats/csv.hpp"
#include "base/formats/human.hpp"
#include "operation/ledger/views/report_views.hpp"
#include "operation/ledger/views/saving_views.hpp"

namespace joulepod {
namespace {

const MeterBalance* site_balance(const Report& report) {
  const bool has_one = !report.balances.empty() && report.balances.front().scope.is_site();
  return has_one ? &report.balances.front() : nullptr;
}

std::span<const MeterBalance> group_balances(const Report& report) {
  return std::span(report.balances).subspan(site_balance(report) == nullptr ? 0 : 1);
}

std::optional<Energy> known_if(bool is_known, Energy energy) {
  return is_known ? std::optional(energy) : std::nullopt;
}

/// The keys are in the order of the columns of CSV.
Json balance_sums_json(const BalanceSums& sums, bool idle_is_known) {
  const auto kwh = [](std::optional<Energy> energy) { return or_null(energy, units::kWh); };
  const bool has_it = sums.it.has_value();
  const bool has_alone = sums.facility_alone.has_value();
  return {
      {"facility_energy_kwh", kwh(sums.facility)},
      {"it_energy_kwh", kwh(sums.it)},
      {"unexplained_it_kwh", kwh(sums.other_it())},
      {"pue", or_null(sums.pue())},
      {"job_energy_kwh", kwh(known_if(has_it, sums.nodes.jobs))},
      {"idle_energy_kwh", kwh(known_if(has_it && idle_is_known, sums.nodes.idle))},
      {"unattributed_energy_kwh", kwh(known_if(has_it && idle_is_known, sums.nodes.unattributed))},
      {"cooling_and_losses_kwh", kwh(sums.overhead)},
      {"it_only_kwh", sums.it_alone / units::kWh},
      {"facility_only_kwh", sums.facility_alone.value_or(Energy{}) / units::kWh},
      {"facility_only_nodes_kwh", kwh(known_if(has_alone, sums.nodes_under_facility.sum()))},
      {"facility_only_overhead_kwh", kwh(known_if(has_alone, sums.charged_overhead))},
      {"unexplained_facility_kwh", kwh(sums.other_facility())}};
}

Json balance_json(const MeterBalance& balance, Period period) {
  const BalanceSums& sums = balance.sums;
  const auto known = [](double value) { return std::isnan(value) ? Json() : Json(value); };
  Json json = balance_sums_json(sums, balance.idle_is_known);
  json["facility_coverage"] = sums.facility_time / period.length();
  json["it_coverage"] = sums.it_time / period.length();
  json["pue_coverage"] = sums.pue_time / period.length();
  json["carbon_kg"] = known(balance.carbon_kg);
  json["cost"] = known(balance.cost);
  json["findings"] = Json::array();
  for (const auto& [fault, finding] : sums.findings) {
    json["findings"].push_back({{"kind", name_in(meter_fault_names, fault)},
                                {"first", format_rfc3339(finding.first)},
                                {"hours", finding.time / units::h},
                                {"read_kwh", finding.read / units::kWh},
                                {"compared_with_kwh", finding.other / units::kWh}});
  }
  return json;
}

std::string finding_words(MeterFault fault, const MeterFinding& finding) {
  const std::string own = format(finding.read);
  const std::string other = format(finding.other);
  if (fault == MeterFault::facility_below_it) {
    return fmt::format(
        "the facility meter read less than the IT meter, {} against {}, so that time has no "
        "measured PUE. "
        "Check whether the two are swapped, and their units and time zones",
        own, other);
  }
  if (fault == MeterFault::pue_too_high) {
    return fmt::format(
        "the facility meter read over {} times as much as the IT meter, {} against {}, so that "
        "time has no "
        "measured PUE. Check their units, and what else the facility meter feeds",
        highest_measured_pue, own, other);
  }
  return fmt::format(
      "the {} meter read less than its nodes used, {} against {}. Check that it has all their "
      "feeds, "
      "its unit and time zone, and any estimates of the nodes' energy",
      fault == MeterFault::it_below_nodes ? "IT" : "facility", own, other);
}

std::string coverage_words(Duration time, Period period) {
  if (time >= period.length()) return "measured";
  return fmt::format("measured; it has no reading for {} of the period",
                     format(period.length() - time));
}

/// To the kilowatt-hour, as a bill has it.
std::string billed(std::optional<Energy> energy) {
  if (!energy) return "unknown";
  const double kwh = *energy / units::kWh;
  if (std::abs(kwh) < 999) return format_signed(*energy);
  return fmt::format("{}{} kWh", kwh < 0 ? "-" : "", format_whole(std::llround(std::abs(kwh))));
}

void add_nodes_rows(const NodesEnergy& nodes, bool idle_is_known, const std::string& when,
                    Sheet& sheet) {
  sheet.rows.push_back({"Jobs", billed(nodes.jobs), when});
  sheet.rows.push_back({"Idle nodes", billed(known_if(idle_is_known, nodes.idle)), when});
  sheet.rows.push_back({"Unattributed", billed(known_if(idle_is_known, nodes.unattributed)), when});
}

}  // namespace

Json meter_json(const Report& report) {
  if (report.balances.empty()) return nullptr;
  const MeterBalance unread{.carbon_kg = NAN, .cost = NAN};
  const MeterBalance* site = site_balance(report);
  Json json = balance_json(site == nullptr ? unread : *site, report.period);
  json["groups"] = Json::array();
  for (const MeterBalance& group : group_balances(report)) {
    Json entry{{"name", group.scope.group}, {"nodes", group.scope.nodes}};
    entry.update(balance_json(group, report.period));
    json["groups"].push_back(std::move(entry));
  }
  return json;
}

std::string balance_csv(const Report& report) {
  const auto cells_of = [](const MeterBalance& balance, Period period, const BalanceSums& sums) {
    Json cells{{"group", balance.scope.group},
               {"start", format_precise(period.begin)},
               {"end", format_precise(period.end)}};
    cells.update(balance_sums_json(sums, balance.idle_is_known));
    std::vector<std::string> faults;
    faults.reserve(sums.findings.size());
    for (const auto& [fault, finding] : sums.findings)
      faults.emplace_back(name_in(meter_fault_names, fault));
    cells["findings"] = join(faults, " ");
    return cells;
  };
  const Json blank = cells_of({}, {}, {});
  Json header = Json::array();
  for (auto each = blank.begin(); each != blank.end(); ++each) header.push_back(each.key());
  std::string text = csv_line(header);
  for (const MeterBalance& balance : report.balances) {
    for (const BalanceWindow& window : balance.windows) {
      BalanceSums sums;
      sums.add(window);
      text += csv_line(cells_of(balance, window.meters.period, sums));
    }
  }
  return text;
}

Sheet site_balance_sheet(const Report& report) {
  Sheet sheet{.align = "lrl"};
  const MeterBalance* site = site_balance(report);
  if (site == nullptr) return sheet;
  const BalanceSums& sums = site->sums;
  const std::string unseen = site->idle_is_known ? "" : "idling, ";
  if (sums.it) {
    add_nodes_rows(sums.nodes, site->idle_is_known,
                   sums.it_time < report.period.length() ? "while the IT meter read" : "", sheet);
    sheet.rows.push_back({"Other IT", billed(*sums.other_it()),
                          "what no job explains, such as " + unseen + "switches and storage"});
    sheet.rows.push_back(
        {"= IT meter", billed(sums.it), coverage_words(sums.it_time, report.period)});
  }
  if (!sums.facility) return sheet;
  if (sums.it_alone > Energy{})
    sheet.rows.push_back(
        {"Less IT", billed(Energy{} - sums.it_alone), "while only the IT meter read"});
  if (sums.overhead) {
    sheet.rows.push_back(
        {"Cooling and losses", billed(*sums.overhead),
         sums.pue() ? fmt::format("measured; PUE {:.3f}", *sums.pue()) : "measured"});
  }
  if (sums.facility_alone) {
    add_nodes_rows(sums.nodes_under_facility, site->idle_is_known,
                   sums.it ? "while only the facility meter read" : "", sheet);
    sheet.rows.push_back({"Their cooling and losses", billed(sums.charged_overhead), "estimated"});
    sheet.rows.push_back({"Unexplained", billed(*sums.other_facility()),
                          unseen + "other IT, its cooling, and the estimate's error"});
  }
  sheet.rows.push_back({"= Facility meter", billed(sums.facility),
                        coverage_words(sums.facility_time, report.period)});
  if (!std::isnan(site->carbon_kg))
    sheet.rows.push_back(
        {"Its carbon (CO2e)", format(site->carbon_kg * units::kg), "by the grid's intensity"});
  if (!std::isnan(site->cost)) {
    sheet.rows.push_back({"Its cost",
                          fmt::format("{:.2f} {}", site->cost,
                                      printable(report.sources.front().currency.value_or(""))),
                          "by the price of energy alone"});
  }
  return sheet;
}

Sheet group_balance_sheet(const Report& report) {
  Sheet sheet{{"Group", "Nodes", "Other IT", "IT meter", "Facility meter", "PUE", "Time read"},
              "lrrrrrr"};
  for (const MeterBalance& group : group_balances(report)) {
    const BalanceSums& sums = group.sums;
    sheet.rows.push_back(
        {printable(group.scope.group),
         format((sums.it ? sums.nodes : sums.nodes_under_facility).sum()),
         sums.it ? format_signed(*sums.other_it()) : "unknown", format(sums.it),
         format(sums.facility), sums.pue() ? fmt::format("{:.3f}", *sums.pue()) : "unknown",
         format_share((sums.it ? sums.it_time : sums.facility_time) / report.period.length())});
  }
  return sheet;
}

std::vector<std::string> balance_notes(const Report& report) {
  std::vector<std::string> notes;
  for (const MeterBalance& balance : report.balances) {
    const std::string where = balance.scope.is_site() ? "" : " in group " + balance.scope.group;
    for (const auto& [fault, finding] : balance.sums.findings) {
      notes.push_back(fmt::format("Finding{}: for {}, first at {}, {}.", where,
                                  format(finding.time), site_time(report, finding.first),
                                  finding_words(fault, finding)));
    }
  }
  const MeterBalance* site = site_balance(report);
  if (site != nullptr && !(site->sums.facility && site->sums.it)) {
    notes.push_back(fmt::format(
        "The site's PUE is not measured, since its {} meter has no reading in this period.",
        site->sums.it ? "facility" : "IT"));
  }
  if (report.has_late_readings) {
    notes.emplace_back(
        "Meter readings of a closed period have changed since it was closed, and these figures "
        "keep the ones that it had. Reopen it to count the new ones.");
  }
  return notes;
}

}  // namespace joulepod
