#include <map>

#include "base/core/utf8.hpp"
#include "base/formats/human.hpp"
#include "model/site/site_views.hpp"
#include "superpod/fabric/views/check_views.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

constexpr int most_findings_shown_of_a_kind = 20;

std::string check_shape_words(const CheckReport& report) {
  const FabricSummary& summary = report.summary;
  std::string words = std::to_string(summary.compute_hosts) + " for compute";
  if (summary.rails == 0) return words + ", not on rails";
  return fmt::format("{}, on {} rails in {}", words, summary.rails, counted(summary.units, "unit"));
}

constexpr std::array<Named<CheckReference>, 4> check_reference_words{{
    {"the fabric's own pattern", CheckReference::pattern},
    {"the design's counts and rates, and the fabric's own pattern, since its names or ports are "
     "not the design's",
     CheckReference::design_counts},
    {"the design, port by port", CheckReference::design},
    {"the cable list, port by port", CheckReference::cable_list},
}};

std::string check_findings_text(const Findings& findings) {
  std::string text;
  std::map<FindingKind, int> seen;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    ++seen[finding.kind];
    if (seen[finding.kind] > most_findings_shown_of_a_kind) continue;
    const bool opens_kind = i == 0 || findings[i - 1].kind != finding.kind ||
                            findings[i - 1].severity != finding.severity;
    if (opens_kind) {
      text += fmt::format("\n{}: {}\n", name_in(severity_names, finding.severity),
                          replace_all(name_in(finding_kind_names, finding.kind), "_", " "));
    }
    text += wrapped(finding.message, fmt::format("{:>4}. ", i + 1), "      ");
    // Findings in a row that need the same remedy share its line.
    const bool last_shown = seen[finding.kind] == most_findings_shown_of_a_kind;
    if (last_shown || i + 1 == findings.size() || findings[i + 1].action != finding.action) {
      text += wrapped(finding.action, "   -> ", "      ");
    }
  }
  for (const auto& [kind, count] : seen) {
    if (count <= most_findings_shown_of_a_kind) continue;
    text += fmt::format("\n{} more of kind {} are left out; --json and --html list them all.\n",
                        count - most_findings_shown_of_a_kind, name_in(finding_kind_names, kind));
  }
  return text;
}

/// What was measured, and what was expected.
std::pair<std::string, std::string> verdict_figures(const Verdict& verdict) {
  if (const auto& rate = verdict.bandwidth) return {format(rate->measured), format(rate->expected)};
  const auto time = [](Duration span) { return format_number(span / latency_unit) + " us"; };
  if (const auto& delay = verdict.latency)
    return {time(delay->measured), delay->expected ? time(*delay->expected) : "unknown"};
  return {verdict.summary, ""};
}

/// The end of the file's name, with the line. Findings and the JSON have all of it.
std::string verdict_place(const Verdict& verdict) {
  constexpr std::size_t room = 26;
  std::string name = file_name(verdict.where);
  if (name.size() <= room + 3) return name;
  return "..." + name.substr(cut_text(name, name.size() - room).size());
}

}  // namespace

std::string check_headline(const CheckReport& report) {
  const int errors = report.count(Severity::error);
  const int warnings = report.count(Severity::warning);
  if (errors + warnings == 0) return "Passed: no fault was found.";
  if (errors == 0) return fmt::format("Passed, with {}.", counted(warnings, "warning"));
  return fmt::format("Failed: {}{}.", counted(errors, "error"),
                     warnings == 0 ? "" : " and " + counted(warnings, "warning"));
}

Sheet check_facts(const CheckReport& report) {
  Sheet sheet{.align = "ll"};
  const auto add = [&](std::string label, std::string text) {
    sheet.rows.push_back({std::move(label), std::move(text)});
  };
  std::vector<std::string> files;
  files.reserve(report.files.size());
  for (const CheckedFile& file : report.files) {
    const std::string name = file_name(file.name);
    const std::string_view kind = name_in(input_kind_names, file.kind);
    files.push_back(name == kind ? name : fmt::format("{} ({})", name, kind));
  }
  add("Read", short_list(files));
  const FabricSummary& summary = report.summary;
  if (report.has_dump()) {
    add("Switches", fmt::format("{}: {} leaf, {} spine, {} core", summary.switches, summary.leaves,
                                summary.spines, summary.cores));
    std::string links = std::to_string(summary.links);
    if (summary.aggregation_nodes > 0) {
      links += fmt::format(", with {} to aggregation nodes", summary.aggregation_nodes);
    }
    if (report.capacity.host_link.known()) {
      links += "; hosts at " + to_text(report.capacity.host_link);
    }
    add("Links", links);
    add("Hosts", check_shape_words(report));
    add("Judged by", std::string(name_in(check_reference_words, report.reference)));
  }
  const int leaf_uplinks = report.affected_by(FindingKind::missing_uplink);
  const int spine_links = report.affected_by(FindingKind::missing_spine_link);
  if (leaf_uplinks + spine_links > 0) {
    add("Missing", counted(leaf_uplinks, "leaf uplink") +
                       (summary.cores > 0 ? ", " + counted(spine_links, "spine-core link") : ""));
  }
  if (report.host_ports > 0) add("Host ports", std::to_string(report.host_ports));
  if (!report.routing.empty()) add("Routing", report.routing);
  return sheet;
}

Sheet verdict_sheet(const std::vector<Verdict>& verdicts) {
  Sheet sheet{{"Benchmark", "Result", "Measured", "Expected", "File"}, "llrrl"};
  for (const Verdict& verdict : verdicts) {
    const auto [measured, expected] = verdict_figures(verdict);
    sheet.rows.push_back({verdict.test, replace_all(name_in(grade_names, verdict.grade), "_", " "),
                          measured, expected, verdict_place(verdict)});
  }
  return sheet;
}

std::string fault_cost_headline(const PricedFaults& priced) {
  const FaultCost& cost = priced.cost;
  const std::string job = fmt::format("{} on {} GPUs", cost.job, cost.gpus);
  if (cost.slowdown() <= 0) {
    return fmt::format("No fault slows {}{}.", job,
                       priced.cluster.health == LinkHealth{}
                           ? ""
                           : ": in this layout, the faulty links do not set its pace");
  }
  constexpr double least_shown = 0.001;
  return fmt::format(
      "The faults slow {} by {}, which costs {}{}.", job,
      cost.slowdown() < least_shown ? "less than 0.1%" : format_share(cost.slowdown()),
      format(cost.extra_energy()),
      cost.extra_carbon() ? fmt::format(" and {} CO2e", format(cost.extra_carbon())) : "");
}

Sheet fault_cost_sheet(const PricedFaults& priced) {
  Sheet sheet = comparison(priced.cost.sound, priced.cost.as_built, priced.site);
  sheet.header = {"Estimated", "Sound links", "As built", "Change"};
  return sheet;
}

std::string fault_cost_note(const PricedFaults& priced) {
  const LinkHealth& health = priced.cluster.health;
  return fmt::format(
      "Estimated for {}, with the same layout in both runs. The job is taken to cross the slowest "
      "rail, at {} of its rate, and the weakest uplinks, at {} of theirs.",
      priced.cluster.name, format_share(health.rail), format_share(health.uplinks));
}

std::string check_text(const CheckReport& report, const std::optional<PricedFaults>& priced) {
  std::string text = wrapped(check_headline(report));
  if (priced) text += wrapped(fault_cost_headline(*priced));
  text += '\n' + to_text(check_facts(report)) + check_findings_text(report.findings);
  if (!report.verdicts.empty()) text += '\n' + to_text(verdict_sheet(report.verdicts));
  if (priced) {
    text += '\n' + to_text(fault_cost_sheet(*priced)) + '\n' + wrapped(fault_cost_note(*priced));
  }
  return text;
}

}  // namespace joulepod
