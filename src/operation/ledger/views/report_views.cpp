#include "operation/ledger/views/report_views.hpp"

#include "base/formats/csv.hpp"
#include "base/formats/human.hpp"
#include "operation/ledger/closing.hpp"
#include "operation/ledger/views/balance_views.hpp"
#include "operation/ledger/views/demand_views.hpp"
#include "operation/ledger/views/ledger_views.hpp"
#include "operation/ledger/views/saving_views.hpp"

namespace joulepod {
namespace {

/// The standards' figures. Each is empty where what it needs is unknown.
struct Indicators {
  std::optional<Mass> scope_2;
  std::optional<double> cue_kg_per_kwh, wue_l_per_kwh, sci_g_per_gpu_hour;

  explicit Indicators(const Report& report) {
    const Tally& total = report.total.tally;
    constexpr double mj_per_kwh = 3.6e9;
    // An inventory of emissions needs average rates, not marginal ones.
    if (report.sources.front().basis != Basis::marginal) scope_2 = total.mass(Tally::carbon_kg);
    if (const auto share = total.share_of_it(Tally::carbon_kg))
      cue_kg_per_kwh = *share * mj_per_kwh;
    if (const auto share = total.share_of_it(Tally::water_l)) wue_l_per_kwh = *share * mj_per_kwh;
    const double sci = (total[Tally::job_carbon_kg] + total[Tally::job_embodied_kg]) * 1000 /
                       (total[Tally::job_gpu_s] / 3600);
    if (std::isfinite(sci)) sci_g_per_gpu_hour = sci;
  }
};

/// The keys are in the order of the columns of CSV.
Json report_row_json(const ReportRow& row, bool closed, const Json& more = Json::object()) {
  Json json{{"name", row.name}, {"jobs", row.jobs}};
  json.update(tally_json(row.tally));
  json["job_energy_kwh"] = or_null(row.tally.energy(Tally::job_mj), units::kWh);
  json["idle_energy_kwh"] = or_null(row.tally.energy(Tally::idle_mj), units::kWh);
  json["unattributed_energy_kwh"] = or_null(row.tally.energy(Tally::unattributed_mj), units::kWh);
  json["idle_carbon_kg"] = or_null(row.tally.mass(Tally::idle_carbon_kg), units::kg);
  const Tally& change = row.adjustment;
  json["adjustment_it_energy_kwh"] =
      closed ? Json((change[Tally::gpu_mj] + change[Tally::host_mj]) / 3.6e9) : Json();
  json["adjustment_facility_energy_kwh"] =
      closed ? Json(change[Tally::facility_mj] / 3.6e9) : Json();
  json["adjustment_carbon_kg"] = closed ? or_null(change.known(Tally::carbon_kg)) : Json();
  json.update(more);
  json["unseen_gpu_hours"] = row.tally[Tally::unseen_gpu_s] / 3600;
  json.update(wasted_json(row.tally));
  json["measured_pue_share"] = or_null(row.tally.share_of_it(Tally::measured_pue_mj));
  return json;
}

/// The total's are null.
Json row_keys_json(const Report& report, const ReportRow& row) {
  Json json = Json::object();
  for (std::size_t i = 0; i < report.by.size(); ++i)
    json[std::string(name_in(grouping_names, report.by[i]))] =
        row.keys.empty() ? Json() : Json(row.keys[i]);
  return json;
}

Json methods_json(const std::map<Method, Energy>& methods) {
  Json json = Json::object();
  for (const auto& [method, energy] : methods)
    json[std::string(name_in(method_names, method))] = energy / units::kWh;
  return json;
}

std::string scope_2_words(std::optional<Basis> basis) {
  if (basis == Basis::marginal) return "a marginal rate cannot give it";
  if (basis == Basis::lifecycle) return "location-based; life-cycle factors add upstream emissions";
  return "location-based";
}

std::string figure(std::optional<double> value, std::string_view unit) {
  return value ? fmt::format("{} {}", format_number(*value), unit) : "unknown";
}

std::string methods_shares(const std::map<Method, Energy>& methods) {
  Energy total;
  for (const auto& [method, energy] : methods) total += energy;
  std::vector<std::string> parts;
  parts.reserve(methods.size());
  for (const auto& [method, energy] : methods)
    parts.push_back(format_share(energy / total) + ' ' + method_words(method));
  return join(parts, "; ");
}

}  // namespace

Json report_json(const Report& report) {
  const bool closed = !report.closures.empty();
  const Indicators indicators(report);
  Json json{
      {"from", format_rfc3339(report.period.begin)},
      {"to", format_rfc3339(report.period.end)},
      {"timezone", report.zone.name},
      {"by", grouping_words(report, ",")},
      {"closed", report.wholly_closed},
      {"adjusted", report.adjusted},
      {"total", report_row_json(report.total, closed)},
      {"saving", report.saved.has_any ? saving_sums_json(report.saved) : Json()},
      {"meter", meter_json(report)},
      {"demand_charges", demand_json(report)},
      {"groups", Json::array()},
      {"scope2_location_kg", or_null(indicators.scope_2, units::kg)},
      {"scope2_market_kg", or_null(report.total.tally.mass(Tally::market_carbon_kg), units::kg)},
      {"sci_g_per_gpu_hour", or_null(indicators.sci_g_per_gpu_hour)},
      {"pue", or_null(report.total.tally.share_of_it(Tally::facility_mj))},
      {"cue_kg_per_kwh", or_null(indicators.cue_kg_per_kwh)},
      {"wue_l_per_kwh", or_null(indicators.wue_l_per_kwh)},
      {"coverage",
       {{"gpu_energy_kwh", methods_json(report.gpu_methods)},
        {"host_energy_kwh", methods_json(report.host_methods)},
        {"undated_jobs", report.undated_jobs}}},
      {"sources", to_record(report.sources)},
      {"closures", Json::array()},
      {"reopenings", to_record(report.reopenings)},
      {"timeline", Json::array()},
      {"notes", report_notes(report)}};
  for (const ReportRow& row : report.rows) {
    json["groups"].push_back(report_row_json(row, closed));
    json["groups"].back()["keys"] = row_keys_json(report, row);
  }
  for (const Closure& each : report.closures) {
    json["closures"].push_back({{"from", format_rfc3339(each.period.begin)},
                                {"to", format_rfc3339(each.period.end)},
                                {"closed_at", format_rfc3339(each.closed)},
                                {"closed_by", each.closed_by}});
  }
  for (const auto& [period, tally] : report.timeline) {
    json["timeline"].push_back(
        {{"start", format_rfc3339(period.begin)},
         {"end", format_rfc3339(period.end)},
         {"it_energy_kwh", or_null(tally.it_energy(), units::kWh)},
         {"idle_energy_kwh", or_null(tally.energy(Tally::idle_mj), units::kWh)},
         {"facility_energy_kwh", or_null(tally.energy(Tally::facility_mj), units::kWh)},
         {"carbon_kg", or_null(tally.mass(Tally::carbon_kg), units::kg)}});
  }
  return json;
}

/// It has no row for the total, so that a column's sum is the total.
std::string report_csv(const Report& report) {
  const Json on_every_row{{"basis", to_record(report.sources.front().basis)},
                          {"from", format_rfc3339(report.period.begin)},
                          {"to", format_rfc3339(report.period.end)}};
  const auto cells_of = [&](const ReportRow& row) {
    Json cells = report_row_json(row, !report.closures.empty(), on_every_row);
    if (report.by.size() > 1) cells.update(row_keys_json(report, row));
    return cells;
  };
  const Json total = cells_of(report.total);
  Json header = Json::array();
  for (auto each = total.begin(); each != total.end(); ++each) header.push_back(each.key());
  Json rows = Json::array();
  for (const ReportRow& row : report.rows) rows.push_back(cells_of(row));
  return to_csv(header, rows);
}

std::string grouping_words(const Report& report, std::string_view separator) {
  std::vector<std::string> words;
  words.reserve(report.by.size());
  for (const Grouping by : report.by) words.emplace_back(name_in(grouping_names, by));
  return join(words, separator);
}

std::string site_time(const Report& report, Instant t) {
  return format_time(report.zone.rules.clock_at(t)).substr(4);
}

std::string report_title(const Report& report) {
  return fmt::format("{} to {} {}{}", site_time(report, report.period.begin),
                     site_time(report, report.period.end), printable(report.zone.name),
                     report.wholly_closed ? ", closed" : "");
}

Sheet report_rows(const Report& report, std::size_t most) {
  std::string heading = grouping_words(report, " / ");
  heading[0] = static_cast<char>(std::toupper(heading[0]));
  Sheet sheet{{heading, "Jobs", "GPU-hours", "IT energy", "Facility", "Carbon", "Measured"},
              "lrrrrrrr"};
  // Among owners, idling has a row of its own.
  const bool with_idle = std::ranges::none_of(report.by, is_of_owner);
  if (with_idle) sheet.header.emplace_back("Idle");
  const auto add = [&](const std::string& name, const std::string& jobs, const Tally& tally) {
    sheet.rows.push_back({printable(name), jobs, format_number(tally[Tally::gpu_s] / 3600),
                          format(tally.it_energy()), format(tally.energy(Tally::facility_mj)),
                          format(tally.mass(Tally::carbon_kg)),
                          format_known_share(tally.share_of_it(Tally::measured_mj))});
    if (with_idle)
      sheet.rows.back().push_back(format_known_share(tally.share_of_it(Tally::idle_mj)));
  };
  Tally others;
  for (std::size_t i = 0; i < report.rows.size(); ++i) {
    const ReportRow& row = report.rows[i];
    if (i >= most) {
      others.add(row.tally);
    } else if (row.tally[Tally::rows] > 0) {
      add(row.name, std::to_string(row.jobs), row.tally);
    }
  }
  // A job may be in several of those rows, so their jobs cannot be added up.
  if (report.rows.size() > most)
    add(fmt::format("({} more)", report.rows.size() - most), "", others);
  add("Total", std::to_string(report.total.jobs), report.total.tally);
  return sheet;
}

Sheet report_figures(const Report& report) {
  const Tally& total = report.total.tally;
  const Indicators indicators(report);
  Sheet sheet = cost_sheet(total, report.sources, methods_shares(report.gpu_methods),
                           methods_shares(report.host_methods));
  const std::string interim =
      report.period.length() < 365 * units::day ? "; interim, as it is for less than a year" : "";
  sheet.rows.push_back(
      {"Scope 2", format(indicators.scope_2), scope_2_words(report.sources.front().basis)});
  sheet.rows.push_back({"SCI", figure(indicators.sci_g_per_gpu_hour, "g"),
                        "for each GPU-hour of jobs, embodied carbon included"});
  sheet.rows.push_back(
      {"CUE", figure(indicators.cue_kg_per_kwh, "kg"), "for each kWh of IT energy" + interim});
  sheet.rows.push_back(
      {"WUE", figure(indicators.wue_l_per_kwh, "L"), "for each kWh of IT energy" + interim});
  const auto idle_carbon = total.mass(Tally::idle_carbon_kg);
  sheet.rows.push_back(
      {"Idle nodes", format(total.energy(Tally::idle_mj)),
       "of IT energy" +
           (idle_carbon ? ", and " + format(idle_carbon) + " CO2e with its cooling" : "")});
  sheet.rows.push_back({"Wasted in jobs", format(total.energy(Tally::wasted_mj)),
                        "of IT energy, by idle, empty and hung GPUs; see joulepod waste"});
  if (report.saved.has_any) {
    const SavedAmount saved = report.saved.whole();
    sheet.rows.push_back(
        {"Saved", format_signed(saved.it_energy.value),
         fmt::format("of IT energy, {} to {}; {}; see joulepod savings",
                     format_signed(saved.it_energy.low()), format_signed(saved.it_energy.high()),
                     measured_and_modelled_words(report.saved))});
    if (const auto carbon = saved.known_carbon())
      sheet.rows.push_back({"Carbon saved", format_signed(carbon->value),
                            "estimated, with cooling and clean starts"});
  }
  sheet.rows.push_back({"Unattributed", format(total.energy(Tally::unattributed_mj)),
                        "drawn above idle by GPUs with no job"});
  return sheet;
}

std::vector<TitledSheet> site_sheets(const Report& report) {
  std::vector<TitledSheet> sheets{{"The site's meters", site_balance_sheet(report)},
                                  {"Groups' meters", group_balance_sheet(report)},
                                  {"Demand charges", demand_sheet(report)}};
  std::erase_if(sheets, [](const TitledSheet& each) { return each.sheet.rows.empty(); });
  return sheets;
}

std::vector<std::string> report_notes(const Report& report) {
  const Tally& total = report.total.tally;
  std::vector<std::string> notes = tally_notes(total, report.sources);
  for (const Closure& each : report.closures) {
    notes.push_back(fmt::format("{} to {} was closed by {} on {} UTC, and its figures are frozen.",
                                format_rfc3339(each.period.begin), format_rfc3339(each.period.end),
                                each.closed_by, format_time(each.closed)));
  }
  for (const Reopening& each : report.reopenings) {
    notes.push_back(fmt::format(
        "{} to {} was reopened by {} on {} UTC{}. It had been filed with {}.",
        format_rfc3339(each.closure.period.begin), format_rfc3339(each.closure.period.end),
        each.reopened_by, format_time(each.reopened),
        each.reason.empty() ? "" : " (" + each.reason + ")", describe(each.total)));
  }
  for (const Period& each : report.stray) {
    notes.push_back(fmt::format(
        "Usage that is dated {} to {} is decades from the rest, as from a wrong clock, and is left "
        "out; --from and --to show it.",
        format_rfc3339(each.begin), format_rfc3339(each.end)));
  }
  if (report.unseen_but_counted > Duration{}) {
    notes.push_back(fmt::format(
        "For {} of the GPU-hours that were not seen, the node was metered without knowing the job, "
        "so that energy is under idle and unattributed here.",
        format_number(report.unseen_but_counted / units::h)));
  }
  if (report.adjusted) {
    const Tally& change = report.total.adjustment;
    const auto carbon = change.known(Tally::carbon_kg);
    const auto with_sign = [](auto value) {
      return (value.base() < 0 ? "" : "+") + format_signed(value);
    };
    notes.push_back(
        fmt::format("Adjustment, not in the figures above: data and factors that came after "
                    "closing make {} of facility energy and {} CO2e.",
                    with_sign(change[Tally::facility_mj] / 1000 * units::J),
                    carbon ? with_sign(*carbon * units::kg) : "unknown"));
  }
  if (total[Tally::job_mj] > 0 && !total.known(Tally::idle_mj)) {
    notes.emplace_back(
        "Imported jobs say nothing of the time between them, so idle energy is unknown and left "
        "out.");
  }
  std::ranges::move(balance_notes(report), std::back_inserter(notes));
  std::ranges::move(demand_notes(report), std::back_inserter(notes));
  if (report.undated_jobs > 0)
    notes.push_back(
        fmt::format("{} jobs were imported without dates, and are left out.", report.undated_jobs));
  return notes;
}

std::string report_text(const Report& report) {
  const Tally& total = report.total.tally;
  std::string text = "No usage is recorded for this period.\n";
  // Rows over time are not in order of size, so the first few would not show what matters.
  const bool is_over_time =
      std::ranges::any_of(report.by, [](Grouping by) { return calendar_unit_of(by).has_value(); });
  if (total[Tally::rows] > 0) {
    text = wrapped(fmt::format("{}: {} of facility energy, carbon {}; {}.", report_title(report),
                               format(total.energy(Tally::facility_mj)),
                               format(total.mass(Tally::carbon_kg)), name_of(total.evidence()))) +
           '\n' + to_text(report_rows(report, is_over_time ? 400 : 40)) + '\n' +
           to_text(report_figures(report)) + '\n' + to_text(factor_sheet(report.sources));
  }
  for (const TitledSheet& each : site_sheets(report))
    text += '\n' + each.title + '\n' + to_text(each.sheet);
  for (const std::string& note : report_notes(report)) text += wrapped(printable(note), "- ", "  ");
  return text;
}

}  // namespace joulepod
