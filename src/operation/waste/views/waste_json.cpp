#include "base/formats/csv.hpp"
#include "operation/activity/views/activity_views.hpp"
#include "operation/waste/views/waste_views.hpp"

namespace joulepod {
namespace {

Json figures_json(const Tally& tally, bool is_none, const WasteReport& report) {
  const FiledFigures figures = waste_figures(tally, is_none, report);
  return {{"gpu_hours", tally[Tally::rows] > 0 || is_none ? Json(figures.gpu_hours) : Json()},
          {"it_energy_kwh", or_null(figures.it_energy_kwh)},
          {"facility_energy_kwh", or_null(figures.facility_energy_kwh)},
          {"carbon_kg", or_null(figures.carbon_kg)},
          {"cost", or_null(figures.cost)}};
}

/// The keys are in the order of the columns of CSV.
Json waste_row_json(const WasteRow& row, const WasteReport& report) {
  const bool is_known = report.knows_activity();
  const auto if_known = [&](double value) { return is_known ? Json(value) : Json(); };
  const auto if_now = [&](double value) { return report.is_now ? if_known(value) : Json(); };
  Json json{{"name", row.name},
            {"cause", row.wasted[Tally::gpu_s] > 0 ? to_record(row.cause()) : Json()}};
  json.update(figures_json(row.wasted, is_known, report));
  json["wasted_share"] = if_known(row.wasted_share());
  for (const Activity activity : wasteful_activities)
    json[fmt::format("{}_gpu_hours", name_in(activity_names, activity))] =
        if_known(row.gpu_time[activity] / units::h);
  json["wasted_gpus"] = if_now(row.current.wasted_gpus());
  json["held_gpus"] = report.is_now ? Json(row.current.all_gpus()) : Json();
  json["gpu_power_w"] = if_now(row.wasted_power / units::W);
  json["lasted_s"] = if_now(row.current.longest_waste / units::s);
  return json;
}

Json waste_row_json(const WastefulJob& job, const WasteReport& report) {
  const auto named = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json = waste_row_json(static_cast<const WasteRow&>(job), report);
  json.update({{"job_id", job.job_id},
               {"job_name", named(job.job_name)},
               {"user", named(job.owner.user)},
               {"account", named(job.owner.account)},
               {"partition", named(job.owner.partition)},
               {"state", job.state}});
  return json;
}

template <class Row>
Json waste_rows_json(const std::vector<Row>& rows, const WasteReport& report) {
  Json list = Json::array();
  for (const Row& row : rows) list.push_back(waste_row_json(row, report));
  return list;
}

template <class Row>
std::string waste_rows_csv(const std::vector<Row>& rows, const WasteReport& report) {
  const Json on_every_row{{"evidence", waste_evidence(report)},
                          {"from", format_rfc3339(report.period.begin)},
                          {"to", format_rfc3339(report.period.end)}};
  Json all = waste_row_json(Row{}, report);
  all.update(on_every_row);
  Json header = Json::array();
  for (auto each = all.begin(); each != all.end(); ++each) header.push_back(each.key());
  Json lines = waste_rows_json(rows, report);
  for (Json& line : lines) line.update(on_every_row);
  return to_csv(header, lines);
}

Json ended_json(const EndedJobs& ended, const WasteReport& report) {
  if (report.is_now) return nullptr;
  Json json{{"jobs", ended.jobs}};
  json.update(figures_json(ended.tally, /*is_none=*/true, report));
  return json;
}

}  // namespace

Json waste_json(const WasteReport& report, const Warnings& warnings) {
  Json causes = Json::object();
  for (const Activity activity : wasteful_activities) {
    causes[std::string(name_in(activity_names, activity))] =
        figures_json(report.causes[activity], report.knows_activity(), report);
  }
  Json stragglers = Json::array();
  for (const StragglingJob& each : report.stragglers) {
    stragglers.push_back({{"job_id", each.job_id},
                          {"straggler", straggler_json(each.straggler)},
                          {"message", describe(each.straggler)}});
  }
  Json total = waste_row_json(report.total, report);
  total["name"] = "(total)";
  return {{"from", format_rfc3339(report.period.begin)},
          {"to", format_rfc3339(report.period.end)},
          {"now", report.is_now},
          {"sort", name_in(waste_order_names, report.order)},
          {"evidence", waste_evidence(report)},
          {"total", total},
          {"causes", causes},
          {"unknown_gpu_hours",
           report.is_now ? Json() : Json(report.total.gpu_time[Activity::unknown] / units::h)},
          {"wasteful_jobs", report.wasteful_jobs},
          {"jobs", waste_rows_json(report.jobs, report)},
          {"users", waste_rows_json(report.users, report)},
          {"accounts", waste_rows_json(report.accounts, report)},
          {"failed_jobs", ended_json(report.failed, report)},
          {"timed_out_jobs", ended_json(report.timed_out, report)},
          {"idle_nodes", figures_json(report.idle_nodes, /*is_none=*/false, report)},
          {"unheld_gpus", or_null(report.unheld_gpus)},
          {"unheld_gpu_power_w", or_null(report.unheld_power, units::W)},
          {"stragglers", stragglers},
          {"sources", to_record(report.sources)},
          {"notes", waste_notes(report)},
          {"warnings", warnings}};
}

std::string waste_csv(const WasteReport& report, WasteRanking ranking) {
  if (ranking == WasteRanking::job) return waste_rows_csv(report.jobs, report);
  return waste_rows_csv(ranking == WasteRanking::user ? report.users : report.accounts, report);
}

}  // namespace joulepod
