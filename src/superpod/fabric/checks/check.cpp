#include "superpod/fabric/checks/check.hpp"

#include <algorithm>

#include "superpod/fabric/checks/adapter_findings.hpp"
#include "superpod/fabric/checks/cabling_findings.hpp"
#include "superpod/fabric/checks/check_inputs.hpp"
#include "superpod/fabric/checks/host_pattern.hpp"
#include "superpod/fabric/checks/link_rates.hpp"
#include "superpod/fabric/checks/plan_comparison.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/votes.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// A pod with fewer of its cables where the design has them was built to a plan of its own.
constexpr double least_agreement_with_design = 0.8;

void add_findings(Findings& findings, Findings more) {
  std::ranges::move(more, std::back_inserter(findings));
}

FabricSummary summary_of(const Survey& survey) {
  FabricSummary summary{.links = count_of(survey.graph.links()),
                        .named_hosts = count_of(survey.hosts),
                        .compute_hosts = count_compute_hosts(survey),
                        .rails = survey.rails(),
                        .units = count_of(survey.units)};
  for (const Device& device : survey.graph.devices()) {
    if (device.kind == DeviceKind::adapter) ++summary.adapters;
    if (device.kind == DeviceKind::aggregation_node) ++summary.aggregation_nodes;
    if (!device.is_switch()) continue;
    ++summary.switches;
    ++(device.tier == 1 ? summary.leaves : device.tier == 2 ? summary.spines : summary.cores);
  }
  return summary;
}

/// Asks the design's rate of every link between switches and to a compute host.
std::vector<LinkRate> rates_of_design(const Survey& survey, const FabricGraph& design) {
  std::vector<LinkRate> rates;
  rates.reserve(survey.graph.links().size());
  for (const Link& link : survey.graph.links()) {
    const auto counts = [&](Port end) {
      return survey.graph.device(end.device).is_switch() ||
             survey.graph.device(end.device).unit >= 0;
    };
    const bool designed = counts(link.a) && counts(link.b) && !design.links().empty();
    rates.push_back(designed ? design.link(0).rate : LinkRate{});
  }
  return rates;
}

Result<Deviations> find_deviations(const Survey& survey, const CheckInputs& inputs,
                                   const CheckRequest& request, CheckReport& report,
                                   Warnings& warnings) {
  const std::optional<FabricGraph>& plan = inputs.cables ? inputs.cables : request.design;
  if (!plan) return infer_deviations(survey);
  auto comparison = compare_with_plan(survey, *plan);
  if (inputs.cables && !comparison) {
    return bad_input("the cable list's switches are not in the dump; name them as the dump does");
  }
  if (comparison && (inputs.cables || comparison->agreement >= least_agreement_with_design)) {
    report.yardstick = inputs.cables ? Yardstick::cable_list : Yardstick::design;
    if (comparison->renamed_hosts > 0) {
      warnings.push_back(fmt::format("{} another name than in the plan, and went by the ports",
                                     counted(comparison->renamed_hosts, "host has", "hosts have")));
    }
    return std::move(comparison->deviations);
  }
  report.yardstick = Yardstick::design_counts;
  Deviations found = infer_deviations(survey);
  found.planned_rates = rates_of_design(survey, *plan);
  add_findings(report.findings, compare_counts(survey, found, *plan));
  return found;
}

Finding incomplete_dump_finding(const Dump& dump) {
  return {.kind = "incomplete_dump",
          .severity = Severity::warning,
          .message = fmt::format("The dump names {} that it does not describe, so it cannot show "
                                 "what is missing or out of place.",
                                 counted(dump.undescribed_switches, "switch", "switches")),
          .action = "Save the tool's whole output, and check that.",
          .count = dump.undescribed_switches};
}

Result<void> check_dump(CheckInputs& inputs, const CheckRequest& request, CheckReport& report,
                        Warnings& warnings) {
  Dump& dump = *inputs.dump;
  Survey survey = survey_fabric(std::move(dump.graph), request.use);
  const bool whole = dump.undescribed_switches == 0;
  const Deviations found =
      whole ? TRY(find_deviations(survey, inputs, request, report, warnings)) : Deviations{};
  const std::vector<LinkRate> expected = expected_rates(survey, found.planned_rates);
  const FabricGraph& graph = survey.graph;
  Findings& findings = report.findings;
  if (!whole) findings.push_back(incomplete_dump_finding(dump));
  add_findings(findings, absence_findings(graph, found));
  add_findings(findings, stray_findings(graph, found.strays));
  add_findings(findings, rate_findings(graph, expected));
  add_findings(findings, unexpected_link_findings(graph, found.unexpected_links));
  add_findings(findings, inactive_link_findings(graph, dump.inactive_links));
  add_findings(findings, unnamed_host_findings(graph));

  report.capacity = capacity_of(survey, found, expected);
  const bool as_planned = report.yardstick == Yardstick::cable_list ||
                          report.yardstick == Yardstick::design ||
                          (request.cluster && report.capacity.oversubscription <=
                                                  1.001 * request.cluster->oversubscription);
  if (report.capacity.finding && whole && !as_planned) findings.push_back(*report.capacity.finding);
  report.summary = summary_of(survey);
  report.graph = std::move(survey.graph);
  return {};
}

/// The order does not depend on where the tool started its walk.
void sort_findings(Findings& findings) {
  const auto rank = [](const Finding& finding) {
    return std::tuple(finding.severity, finding.kind != "missing_switch", finding.kind);
  };
  std::ranges::sort(findings, [&](const Finding& a, const Finding& b) {
    if (rank(a) != rank(b)) return rank(a) < rank(b);
    return NaturalOrder{}(a.message, b.message);
  });
  for (Finding& finding : findings) {
    std::vector<int>& devices = finding.devices;
    std::ranges::sort(devices);
    devices.erase(std::unique(devices.begin(), devices.end()), devices.end());
  }
}

}  // namespace

int CheckReport::count(Severity severity) const {
  return static_cast<int>(std::ranges::count(findings, severity, &Finding::severity));
}

int CheckReport::affected_by(std::string_view kind) const {
  int sum = 0;
  for (const Finding& finding : findings) sum += finding.kind == kind ? finding.count : 0;
  return sum;
}

Result<CheckReport> check_fabric(const CheckRequest& request, Warnings& warnings) {
  CheckInputs inputs = TRY(read_check_inputs(request, warnings));
  CheckReport report{.files = inputs.files};
  if (inputs.dump) TRY(check_dump(inputs, request, report, warnings));

  add_adapter_findings(inputs.hosts, report.graph, request.system, report.findings);
  for (const HostStatus& host : inputs.hosts) report.host_ports += count_of(host.ports);
  report.routing = inputs.routing.engine;
  if (inputs.routing.finding) report.findings.push_back(*inputs.routing.finding);
  if (!inputs.benchmarks.empty()) {
    TestedHardware hardware{request.catalog, request.cluster, report.capacity.host_link};
    if (request.system && !hardware.cluster) hardware.cluster = Cluster{.system = *request.system};
    Acceptance acceptance = TRY(judge_benchmarks(inputs.benchmarks, hardware, warnings));
    report.verdicts = std::move(acceptance.verdicts);
    add_findings(report.findings, std::move(acceptance.findings));
  }
  sort_findings(report.findings);
  return report;
}

}  // namespace joulepod
