#include "base/formats/csv.hpp"
#include "operation/ledger/views/ledger_views.hpp"
#include "operation/ledger/views/saving_views.hpp"
#include "operation/savings/views/savings_views.hpp"

namespace joulepod {
namespace {

Json savings_row_json(const SavingsRow& row) {
  Json json{
      {"name", row.name}, {"jobs", row.jobs}, {"evidence", name_of(savings_evidence(row.sums))}};
  json.update(saving_sums_json(row.sums));
  return json;
}

Json savings_rows_json(const SavingsReport& report, SavingsGrouping by) {
  Json rows = Json::array();
  for (const SavingsRow& row : report.groups.at(by)) rows.push_back(savings_row_json(row));
  return rows;
}

Json slowed_job_json(const SlowedJob& job) {
  Json json{{"job_id", job.job_id},         {"name", job.name},
            {"user", job.owner.user},       {"account", job.owner.account},
            {"profile", job.profile},       {"lever", to_record(job.lever)},
            {"basis", to_record(job.basis)}};
  json.update(interval_json("slowdown", job.slowdown));
  json.update(interval_json("energy_share", job.energy_share));
  return json;
}

/// The measured and the modelled figures become columns, such as measured_it_energy_kwh.
Json savings_csv_row(const SavingsReport& report, const SavingsRow& row) {
  Json cells = savings_row_json(row);
  for (const std::string part : {"measured", "modelled"}) {
    const Json figures = cells[part];
    cells.erase(part);
    for (auto each = figures.begin(); each != figures.end(); ++each)
      cells[part + '_' + each.key()] = *each;
  }
  cells["from"] = format_rfc3339(report.period.begin);
  cells["to"] = format_rfc3339(report.period.end);
  return cells;
}

}  // namespace

Json savings_json(const SavingsReport& report, SavingsGrouping by, const Warnings& warnings) {
  Json slowed = Json::array();
  for (const SlowedJob& job : report.slowed) slowed.push_back(slowed_job_json(job));
  Json total = savings_row_json(report.total);
  // With no grid, carbon is unknown even where nothing was added up.
  if (!report.sources.front().grid)
    total.update(
        Json{{"carbon_kg", nullptr}, {"carbon_kg_low", nullptr}, {"carbon_kg_high", nullptr}});
  if (!report.sources.front().price) total["cost"] = nullptr;
  return {{"from", format_rfc3339(report.period.begin)},
          {"to", format_rfc3339(report.period.end)},
          {"closed", report.is_closed},
          {"total", total},
          {"by", name_in(savings_grouping_names, by)},
          {"groups", savings_rows_json(report, by)},
          {"levers", savings_rows_json(report, SavingsGrouping::lever)},
          {"accounts", savings_rows_json(report, SavingsGrouping::account)},
          {"profiles", savings_rows_json(report, SavingsGrouping::profile)},
          {"slowed_jobs", slowed},
          {"too_short_jobs", report.too_short_jobs},
          {"sources", to_record(report.sources)},
          {"notes", savings_notes(report)},
          {"warnings", warnings}};
}

std::string savings_csv(const SavingsReport& report, SavingsGrouping by) {
  const Json all = savings_csv_row(report, {});
  Json header = Json::array();
  for (auto each = all.begin(); each != all.end(); ++each) header.push_back(each.key());
  Json rows = Json::array();
  for (const SavingsRow& row : report.groups.at(by)) rows.push_back(savings_csv_row(report, row));
  return to_csv(header, rows);
}

}  // namespace joulepod
