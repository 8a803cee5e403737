#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "planning/study/views/study_views.hpp"

namespace joulepod::study {
namespace {

std::string remark(std::string_view text) { return html::element("p", text, "soft"); }

std::string study_cards(const StudyView& view) {
  const Findings& findings = *view.findings;
  const Lever& first = findings.levers.front();
  const double target = view.study.report().pue_target;
  std::vector<html::Card> cards{
      {"Strongest lever", ratio_words(first.ratio()), "the " + first.name},
      {"Annual PUE", fmt::format("{:.3f}", findings.year.pue),
       fmt::format("{} the target of {:g}", findings.year.pue <= target ? "meets" : "misses",
                   target)}};
  if (const auto& carbon = findings.year.communication) {
    const auto card = [](std::string where, Mass mass) {
      return html::Card{"An accelerator-hour of communication",
                        fmt::format("{:.3g} kg", mass / units::kg), std::move(where)};
    };
    cards.push_back(card("at the accelerator", carbon->at_accelerator));
    cards.push_back(card("at the meter", carbon->at_meter));
  }
  return html::cards(cards);
}

std::string levers_section(const StudyView& view) {
  const Findings& findings = *view.findings;
  std::string body = lever_bars(findings.levers, findings) +
                     remark(reference_words(view) +
                            " An effect is the worst feasible point over the best; bars are on a "
                            "log scale.") +
                     html::table(lever_sheet(findings.levers, findings));
  if (findings.parameters.size() > 1) {
    body += html::element("h3", "Each parameter alone") +
            html::table(lever_sheet(findings.parameters, findings));
  }
  return html::section("The levers, ranked by their effect", body);
}

std::string makespan_section(const StudyView& view) {
  const Findings& findings = *view.findings;
  if (findings.jobs.size() < 2) return "";
  std::string body = makespan_plot(view.study.space(), findings);
  if (findings.schedules.size() > 1)
    body += html::element("p", schedule_words(findings)) + html::table(schedule_sheet(findings));
  return html::section(findings.by_carbon() ? "Carbon against makespan" : "Energy against makespan",
                       body);
}

std::string communication_section(const StudyView& view) {
  const Findings& findings = *view.findings;
  std::string body = html::element("p", communication_words(findings));
  if (findings.map) {
    body += overhead_map(view.study.space(), *findings.map) +
            remark(
                "The share of the makespan in which accelerators communicate or wait for each "
                "other. Any hatched cell is infeasible.");
  }
  return html::section("Communication overhead", body);
}

std::string pue_section(const StudyView& view) {
  const Findings& findings = *view.findings;
  const double target = view.study.report().pue_target;
  const std::string standing = html::element("p", pue_target_words(view));
  if (findings.pue_curves.empty())
    return html::section("PUE", standing + remark("The PUE is fixed, whatever the weather."));
  const std::string align = 'l' + std::string(findings.year.by_liquid_fraction.size(), 'r');
  Sheet annual{{"Liquid fraction"}, align, {{"Annual PUE"}, {"Against the target"}}};
  for (const auto& [fraction, pue] : findings.year.by_liquid_fraction) {
    annual.header.push_back(fmt::format("{:g}%", 100 * fraction));
    annual.rows[0].push_back(fmt::format("{:.4f}", pue));
    annual.rows[1].emplace_back(pue <= target ? "meets" : "misses");
  }
  const std::string humidity =
      std::get<ModelledCooling>(findings.site.cooling).two_loop
          ? "The two-loop model takes no account of humidity or load."
          : fmt::format("The curves are for {:g}% relative humidity.", 100 * assumed_humidity);
  return html::section(
      "PUE by temperature and liquid fraction",
      standing + pue_plot(findings, target) + remark(humidity) + html::table(annual));
}

}  // namespace

std::string study_html(const StudyView& view, const Warnings& warnings) {
  std::string body = html::element("h1", view.study.name()) +
                     html::element("p", study_headline(view), "lead") + remark(counts_words(view));
  std::string sources;
  if (view.findings) {
    const Findings& findings = *view.findings;
    body +=
        study_cards(view) + levers_section(view) + makespan_section(view) +
        communication_section(view) +
        html::section(findings.by_carbon() ? "Carbon by start hour" : "Energy by start hour",
                      html::element("p", start_hour_words(findings)) + start_hour_plot(findings)) +
        pue_section(view);
    sources = html::table(study_sources(view));
  }
  body +=
      html::section("All points", (view.summary.lowest ? html::table(extremes_sheet(view)) : "") +
                                      html::list(study_notes(view)));
  if (!sources.empty() || !warnings.empty())
    body += html::section("Assumptions at the reference point", sources + html::list(warnings));
  return html::page(view.study.name(), body);
}

}  // namespace joulepod::study
