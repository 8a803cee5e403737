#include "superpod/fabric/checks/check.hpp"

#include <algorithm>

#include "superpod/fabric/checks/disorder.hpp"
#include "superpod/fabric/checks/findings.hpp"
#include "superpod/fabric/checks/inputs.hpp"
#include "superpod/fabric/checks/pattern.hpp"
#include "superpod/fabric/checks/plan_comparison.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// If a smaller share of the cables match the design, the pod was cabled from another plan.
constexpr double least_agreement_with_design = 0.8;

void add_findings(Findings& findings, Findings more) {
  std::ranges::move(more, std::back_inserter(findings));
}

FabricSummary summary_of(const FabricTopology& topology) {
  FabricSummary summary{.links = count_of(topology.graph.links()),
                        .named_hosts = count_of(topology.hosts),
                        .compute_hosts = count_compute_hosts(topology),
                        .rails = topology.rails,
                        .units = count_of(topology.units)};
  for (const Device& device : topology.graph.devices()) {
    if (device.kind == DeviceKind::adapter) ++summary.adapters;
    if (device.kind == DeviceKind::aggregation_node) ++summary.aggregation_nodes;
    if (!device.is_switch()) continue;
    ++summary.switches;
    if (device.tier == 1) ++summary.leaves;
    if (device.tier == 2) ++summary.spines;
    if (device.tier > 2) ++summary.cores;
  }
  return summary;
}

/// Expects the design's rate on every link between switches or to a compute host.
std::vector<LinkRate> rates_of_design(const FabricTopology& topology, const FabricGraph& design) {
  std::vector<LinkRate> rates;
  rates.reserve(topology.graph.links().size());
  for (const Link& link : topology.graph.links()) {
    const auto counts = [&](Port end) {
      return topology.graph.device(end.device).is_switch() ||
             topology.graph.device(end.device).unit >= 0;
    };
    const bool designed = counts(link.a) && counts(link.b) && !design.links().empty();
    rates.push_back(designed ? design.link(0).rate : LinkRate{});
  }
  return rates;
}

Deviations infer_deviations(const FabricTopology& topology, FabricUse use, Findings& findings) {
  const CablingDisorder disorder = find_disorder(topology, use);
  add_findings(findings, disorder_findings(topology, disorder));
  Deviations found;
  check_host_cables(topology, found);
  if (disorder.switches.empty()) check_switch_cables(topology, found);
  return found;
}

Result<Deviations> find_deviations(const FabricTopology& topology, const CheckInputs& inputs,
                                   const CheckRequest& request, CheckReport& report,
                                   Warnings& warnings) {
  const std::optional<FabricGraph>& plan = inputs.cables ? inputs.cables : request.design;
  if (!plan) return infer_deviations(topology, request.use, report.findings);
  auto comparison = compare_with_plan(topology, *plan);
  if (inputs.cables && !comparison) {
    return bad_input("the cable list's switches are not in the dump; name them as the dump does");
  }
  if (comparison && (inputs.cables || comparison->agreement >= least_agreement_with_design)) {
    report.reference = inputs.cables ? CheckReference::cable_list : CheckReference::design;
    if (comparison->renamed_hosts > 0) {
      warnings.push_back(fmt::format("{} another name than in the plan, and went by the ports",
                                     counted(comparison->renamed_hosts, "host has", "hosts have")));
    }
    return std::move(comparison->deviations);
  }
  report.reference = CheckReference::design_counts;
  Deviations found = infer_deviations(topology, request.use, report.findings);
  found.planned_rates = rates_of_design(topology, *plan);
  add_findings(report.findings, compare_counts(topology, found, *plan));
  return found;
}

Finding incomplete_dump_finding(const Dump& dump) {
  return {.kind = FindingKind::incomplete_dump,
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
  FabricTopology topology = analyse_topology(std::move(dump.graph), request.use);
  const bool whole = dump.undescribed_switches == 0;
  const Deviations found =
      whole ? TRY(find_deviations(topology, inputs, request, report, warnings)) : Deviations{};
  const std::vector<LinkRate> expected = expected_rates(topology, found.planned_rates);
  const FabricGraph& graph = topology.graph;
  Findings& findings = report.findings;
  if (!whole) findings.push_back(incomplete_dump_finding(dump));
  add_findings(findings, missing_part_findings(graph, found));
  add_findings(findings, miscabling_findings(graph, found.miscabled));
  add_findings(findings, rate_findings(graph, expected));
  add_findings(findings, unexpected_link_findings(graph, found.unexpected_links));
  add_findings(findings, inactive_link_findings(graph, dump.inactive_links));
  add_findings(findings, unnamed_host_findings(graph));

  report.capacity = capacity_of(topology, found, expected);
  const bool as_planned = report.reference == CheckReference::cable_list ||
                          report.reference == CheckReference::design ||
                          (request.cluster && report.capacity.oversubscription <=
                                                  1.001 * request.cluster->oversubscription);
  if (report.capacity.finding && whole && !as_planned) findings.push_back(*report.capacity.finding);
  report.summary = summary_of(topology);
  report.graph = std::move(topology.graph);
  return {};
}

/// Gives an order that does not depend on the port from which the tool discovered the fabric.
void sort_findings(Findings& findings) {
  const auto rank = [](const Finding& finding) {
    return std::tuple(finding.severity, finding.kind != FindingKind::missing_switch, finding.kind);
  };
  std::ranges::sort(findings, [&](const Finding& a, const Finding& b) {
    if (rank(a) != rank(b)) return rank(a) < rank(b);
    return NaturalOrder{}(a.message, b.message);
  });
}

}  // namespace

int CheckReport::count(Severity severity) const {
  return static_cast<int>(std::ranges::count(findings, severity, &Finding::severity));
}

int CheckReport::affected_by(FindingKind kind) const {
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
  if (inputs.routing) {
    report.routing = inputs.routing->engine;
    add_findings(report.findings, routing_findings(*inputs.routing));
  }
  if (!inputs.benchmarks.empty()) {
    TestedHardware hardware{request.catalog, request.cluster, report.capacity.host_link};
    if (request.system && !hardware.cluster) hardware.cluster = Cluster{.system = *request.system};
    report.verdicts = TRY(judge_benchmarks(inputs.benchmarks, hardware, warnings));
    for (const Verdict& verdict : report.verdicts) add_findings(report.findings, verdict.findings);
  }
  sort_findings(report.findings);
  return report;
}

}  // namespace joulepod
