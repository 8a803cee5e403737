#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "superpod/fabric/drawing/drawing.hpp"
#include "superpod/fabric/views/check_views.hpp"

namespace joulepod {
namespace {

std::string check_cards(const CheckReport& report, const std::optional<PricedFaults>& priced) {
  std::vector<html::Card> cards{
      {"Errors", std::to_string(report.count(Severity::error)), "slow down jobs"},
      {"Warnings", std::to_string(report.count(Severity::warning)), "worth mending"}};
  if (report.has_dump()) {
    cards.push_back({"Switches", std::to_string(report.summary.switches),
                     std::to_string(report.summary.links) + " links"});
  }
  if (priced) {
    cards.push_back({"Slowdown", format_share(priced->cost.slowdown()), "estimated"});
    cards.push_back({"Extra energy", format(priced->cost.extra_energy()), "estimated"});
    cards.push_back({"Extra CO2e", format(priced->cost.extra_carbon()), "estimated"});
  }
  return html::cards(cards);
}

Sheet check_findings_sheet(const Findings& findings) {
  Sheet sheet{{"No.", "Severity", "Finding", "What to do"}, "rlll", {}};
  for (const Finding& finding : findings) {
    sheet.rows.push_back({std::to_string(sheet.rows.size() + 1),
                          std::string(name_in(severity_names, finding.severity)), finding.message,
                          finding.action});
  }
  return sheet;
}

}  // namespace

std::string check_html(const CheckReport& report, const std::optional<PricedFaults>& priced,
                       const Warnings& warnings) {
  const std::string title = "Pod acceptance report";
  std::string body =
      html::element("h1", title) + html::element("p", check_headline(report), "lead") +
      check_cards(report, priced) +
      html::section("What was checked", html::table(check_facts(report)) + html::list(warnings));
  if (report.has_dump()) {
    body += html::section("Fabric", fmt::format("<div class=\"scroll\">{}</div>",
                                                fabric_svg(report.graph, report.findings)));
  }
  if (priced) {
    body += html::section("What the faults cost",
                          html::element("p", fault_cost_headline(*priced)) +
                              html::table(fault_cost_sheet(*priced)) +
                              html::element("p", fault_cost_note(*priced), "soft"));
  }
  if (!report.verdicts.empty()) {
    body += html::section("Benchmarks", html::table(verdict_sheet(report.verdicts)));
  }
  if (!report.findings.empty()) {
    body += html::section("Findings", html::table(check_findings_sheet(report.findings)));
  }
  return html::page(title, body);
}

}  // namespace joulepod
