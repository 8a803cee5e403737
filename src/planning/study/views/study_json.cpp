#include "base/formats/json.hpp"
#include "planning/study/views/study_views.hpp"

namespace joulepod::study {
namespace {

std::string score_key(const Findings& findings) {
  return findings.by_carbon() ? "carbon_kg" : "facility_energy_kwh";
}

Json row_json(const Space& space, const std::optional<Row>& row) {
  return row ? Json::parse(RowWriter(space, RowFormat::json).object(*row)) : Json(nullptr);
}

Json levers_json(const std::vector<Lever>& levers, const Findings& findings) {
  Json list = Json::array();
  for (const Lever& lever : levers) {
    list.push_back({{"name", lever.name},
                    {"varied", lever.varied},
                    {"ratio", or_null(lever.ratio())},
                    {"best", lever.best},
                    {"worst", lever.worst},
                    {"best_" + score_key(findings), lever.least},
                    {"worst_" + score_key(findings), lever.most},
                    {"sampled", lever.sampled}});
  }
  return list;
}

Json schedules_json(const Space& space, const Findings& findings) {
  Json rows = Json::array();
  for (const Row& row : findings.schedules) rows.push_back(row_json(space, row));
  return {{"carbon_ratio",
           or_null(findings.by_carbon() ? spread(findings.schedules, &Row::score) : std::nullopt)},
          {"energy_per_step_ratio", or_null(spread(findings.schedules, energy_per_step_kwh))},
          {"rows", rows}};
}

Json start_hours_json(const Findings& findings) {
  const StartHours& hours = findings.start_hours;
  return {{"from", format_rfc3339(hours.origin)},
          {"duration_s", hours.duration / units::s},
          {"best_hour", hours.best()},
          {"worst_hour", hours.worst()},
          {"worst_over_best", or_null(hours.excess())},
          {score_key(findings), hours.scores}};
}

Json communication_json(const std::optional<CommunicationCarbon>& carbon) {
  if (!carbon) return nullptr;
  return {{"mean_intensity_g_per_kwh", carbon->intensity / units::g_per_kWh},
          {"at_accelerator_kg_per_h", carbon->at_accelerator / units::kg},
          {"at_meter_kg_per_h", carbon->at_meter / units::kg}};
}

Json annual_pue_json(const SiteYear& year, const ReportSettings& report) {
  Json by_fraction = Json::array();
  for (const AnnualPue& annual : year.by_liquid_fraction)
    by_fraction.push_back({{"liquid_fraction", annual.liquid_fraction}, {"pue", annual.pue}});
  return {{"pue", year.pue},
          {"target", report.pue_target},
          {"target_name", report.pue_target_name},
          {"meets_target", year.pue <= report.pue_target},
          {"by_liquid_fraction", by_fraction}};
}

Json findings_json(const StudyView& view) {
  const Study& study = view.study;
  const Findings& findings = *view.findings;
  Json sources = Json::object();
  for (const auto& row : study_sources(view).rows) sources[lower(row[0])] = row[1];
  return {{"reference", row_json(study.space(), findings.reference)},
          {"levers", levers_json(findings.levers, findings)},
          {"parameters", levers_json(findings.parameters, findings)},
          {"schedules", schedules_json(study.space(), findings)},
          {"start_hours", start_hours_json(findings)},
          {"communication", communication_json(findings.year.communication)},
          {"annual_pue", annual_pue_json(findings.year, study.report())},
          {"least_liquid_fraction",
           findings.rack ? Json(findings.rack->least_liquid_fraction()) : Json(nullptr)},
          {"sources", sources}};
}

}  // namespace

std::string study_json_closing(const StudyView& view, const Warnings& warnings) {
  const Space& space = view.study.space();
  const Summary& summary = view.summary;
  return RowWriter::json_closing(
      to_text(Json{{"name", view.study.name()},
                   {"evidence", "estimated"},
                   {"study_points", space.size()},
                   {"shard", {{"number", view.shard.number}, {"count", view.shard.count}}},
                   {"points", summary.points},
                   {"feasible_points", summary.feasible},
                   {"lowest", row_json(space, summary.lowest)},
                   {"highest", row_json(space, summary.highest)},
                   {"fastest", row_json(space, summary.fastest)},
                   {"findings", view.findings ? findings_json(view) : Json(nullptr)},
                   {"notes", study_notes(view)},
                   {"warnings", warnings}}));
}

}  // namespace joulepod::study
