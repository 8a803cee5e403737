#include "model/pod/cluster_views.hpp"
#include "superpod/fabric/views/check_views.hpp"
#include "superpod/fabric/views/topology_json.hpp"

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
  Json json{{"kind", name_in(finding_kind_names, finding.kind)},
            {"severity", name_in(severity_names, finding.severity)},
            {"message", finding.message},
            {"action", finding.action},
            {"count", finding.count}};
  json.update(check_place_json(finding.places.empty() ? FaultPlace{} : finding.places[0]));
  json["places"] = Json::array();
  for (const FaultPlace& place : finding.places) json["places"].push_back(check_place_json(place));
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
            {"missing_leaf_uplinks", report.affected_by(FindingKind::missing_uplink)},
            {"missing_spine_links", report.affected_by(FindingKind::missing_spine_link)},
            {"judged_by", name_in(check_reference_names, report.reference)}};
  if (!report.has_dump()) {
    for (Json& value : json) value = nullptr;
  }
  json.update(Json{{"host_ports", report.host_ports > 0 ? Json(report.host_ports) : Json()},
                   {"routing", check_text_or_null(report.routing)},
                   {"errors", report.count(Severity::error)},
                   {"warnings", report.count(Severity::warning)}});
  return json;
}

template <class Q>
void add_reading(Json& json, const std::optional<Scored<Q>>& reading, const std::string& unit_name,
                 Q unit) {
  json["measured_" + unit_name] = reading ? Json(reading->measured / unit) : Json();
  json["expected_" + unit_name] = reading ? or_null(reading->expected, unit) : Json();
}

Json verdict_json(const Verdict& verdict) {
  Json json{{"tool", name_in(benchmark_tool_names, verdict.tool)},
            {"test", verdict.test},
            {"where", verdict.where},
            {"result", name_in(grade_names, verdict.grade)}};
  add_reading(json, verdict.bandwidth, "gbyte_s", units::GB / units::s);
  add_reading(json, verdict.latency, "us", latency_unit);
  json["summary"] = check_text_or_null(verdict.summary);
  return json;
}

Json check_outcome_json(const Outcome& outcome) {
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
          {"sound", check_outcome_json(cost.sound)},
          {"as_built", check_outcome_json(cost.as_built)}};
}

}  // namespace

Json check_json(const CheckReport& report, const std::optional<PricedFaults>& priced) {
  Json files = Json::array();
  Json findings = Json::array();
  for (const CheckedFile& file : report.files) {
    files.push_back({{"name", file.name}, {"kind", name_in(input_kind_names, file.kind)}});
  }
  for (const Finding& finding : report.findings) findings.push_back(check_finding_json(finding));
  Json benchmarks = Json::array();
  for (const Verdict& verdict : report.verdicts) benchmarks.push_back(verdict_json(verdict));
  return {{"passed", report.count(Severity::error) == 0},
          {"files", files},
          {"summary", check_summary_json(report)},
          {"findings", findings},
          {"benchmarks", benchmarks},
          {"job", priced ? check_job_json(*priced) : Json()}};
}

Json topology_json(const TopologyFiles& files, const CheckReport& report,
                   const Warnings& warnings) {
  const Json check = check_json(report);
  return {{"summary", check["summary"]},
          {"findings", check["findings"]},
          {"topology_conf", files.slurm.tree},
          {"topology_block_conf", files.slurm.blocks},
          {"cluster_file", or_null(files.cluster)},
          {"warnings", warnings}};
}

}  // namespace joulepod
