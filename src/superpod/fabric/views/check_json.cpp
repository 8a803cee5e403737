#include "model/pod/cluster_views.hpp"
#include "superpod/fabric/views/acceptance_views.hpp"
#include "superpod/fabric/views/check_views.hpp"

namespace joulepod {
namespace {

Json check_text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json check_place_json(const FaultPlace& place) {
  return {{"host", check_text_or_null(place.host)},
          {"adapter", check_text_or_null(place.adapter)},
          {"switch", check_text_or_null(place.switch_name)},
          {"port", place.port > 0 ? Json(place.port) : Json()}};
}

Json check_finding_json(const Finding& finding) {
  Json json{{"kind", finding.kind},
            {"severity", name_in(severity_names, finding.severity)},
            {"message", finding.message},
            {"action", finding.action},
            {"count", finding.count}};
  json.update(check_place_json(finding.places.empty() ? FaultPlace{} : finding.places[0]));
  Json& places = json["places"] = Json::array();
  for (const FaultPlace& place : finding.places) places.push_back(check_place_json(place));
  return json;
}

Json check_summary_json(const CheckReport& report) {
  const FabricSummary& summary = report.summary;
  const FabricCapacity& capacity = report.capacity;
  const auto rated = [&](double value) {
    return capacity.host_link.known() ? Json(value) : Json();
  };
  Json json{{"switches", summary.switches},
            {"links", summary.links},
            {"leaves", summary.leaves},
            {"spines", summary.spines},
            {"cores", summary.cores},
            {"adapters", summary.adapters},
            {"aggregation_nodes", summary.aggregation_nodes},
            {"named_hosts", summary.named_hosts},
            {"compute_hosts", summary.compute_hosts},
            {"rails", summary.rails > 0 ? Json(summary.rails) : Json()},
            {"units", summary.units > 0 ? Json(summary.units) : Json()},
            {"host_link", capacity.host_link.known() ? Json(to_text(capacity.host_link)) : Json()},
            {"oversubscription", rated(capacity.oversubscription)},
            {"slowest_rail_share", rated(capacity.health.rail)},
            {"weakest_uplinks_share", rated(capacity.health.uplinks)},
            {"missing_leaf_uplinks", report.affected_by("missing_uplink")},
            {"missing_spine_links", report.affected_by("missing_spine_link")},
            {"judged_by", name_in(yardstick_names, report.yardstick)}};
  if (!report.has_dump()) {
    for (Json& value : json) value = nullptr;
  }
  json.update(Json{{"host_ports", report.host_ports > 0 ? Json(report.host_ports) : Json()},
                   {"routing", check_text_or_null(report.routing)},
                   {"errors", report.count(Severity::error)},
                   {"warnings", report.count(Severity::warning)}});
  return json;
}

Json check_run_json(const Outcome& outcome) {
  return {{"duration_s", outcome.period.length() / units::s},
          {"it_energy_kwh", outcome.footprint.it / units::kWh},
          {"facility_energy_kwh", outcome.footprint.facility / units::kWh},
          {"carbon_kg", or_null(outcome.footprint.carbon, units::kg)}};
}

Json check_job_json(const PricedFaults& priced) {
  const FaultCost& cost = priced.cost;
  return {{"name", cost.job},
          {"basis", "estimated"},
          {"gpus", cost.gpus},
          {"cluster", cluster_json(priced.cluster)},
          {"slowdown", cost.slowdown()},
          {"extra_duration_s", (cost.as_built.period.end - cost.sound.period.end) / units::s},
          {"extra_energy_kwh", cost.extra_energy() / units::kWh},
          {"extra_carbon_kg", or_null(cost.extra_carbon(), units::kg)},
          {"sound", check_run_json(cost.sound)},
          {"as_built", check_run_json(cost.as_built)}};
}

}  // namespace

Json check_json(const CheckReport& report, const std::optional<PricedFaults>& priced) {
  Json files = Json::array();
  Json findings = Json::array();
  for (const CheckedFile& file : report.files) {
    files.push_back({{"name", file.name}, {"kind", file.kind}});
  }
  for (const Finding& finding : report.findings) findings.push_back(check_finding_json(finding));
  return {{"passed", report.count(Severity::error) == 0},
          {"files", files},
          {"summary", check_summary_json(report)},
          {"findings", findings},
          {"benchmarks", verdicts_json(report.verdicts)},
          {"job", priced ? check_job_json(*priced) : Json()}};
}

}  // namespace joulepod
