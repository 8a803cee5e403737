#include "operation/allowance/views/allowance_views.hpp"

#include <algorithm>

#include "base/formats/human.hpp"
#include "base/formats/record.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {
namespace {

std::string allowance_amount(std::optional<double> amount, const Allowance& allowance) {
  if (!amount) return "unknown";
  if (allowance.measure == AllowanceMeasure::energy) return format(*amount * units::kWh);
  if (allowance.measure == AllowanceMeasure::carbon) return format(*amount * units::kg);
  return fmt::format("{} {}", format_number(*amount), printable(allowance.unit));
}

std::string_view allowance_state_words(AllowanceState state) {
  switch (state) {
    case AllowanceState::within:
      return "within";
    case AllowanceState::projected_over:
      return "projected over";
    case AllowanceState::nearly_used:
      return "nearly used up";
    case AllowanceState::exceeded:
      return "exceeded";
    case AllowanceState::unknown:
      break;
  }
  return "unknown";
}

std::string allowance_headline(const AllowanceReport& report) {
  std::vector<std::string> counts;
  for (const AllowanceState state :
       {AllowanceState::exceeded, AllowanceState::nearly_used, AllowanceState::projected_over,
        AllowanceState::within, AllowanceState::unknown}) {
    const auto count = std::ranges::count(report.uses, state, &AllowanceUse::state);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, allowance_state_words(state)));
  }
  return fmt::format("Allowances in {} ({}): {}.", printable(report.name),
                     printable(report.timezone), join(counts, ", "));
}

}  // namespace

std::string allowance_text(const AllowanceReport& report) {
  if (report.uses.empty()) {
    return wrapped(
        "No account has an allowance. Add a table such as [allowances.vision] to the config, with "
        "energy = \"5MWh\".");
  }
  Sheet sheet{
      {"Account", "Measure", "Allowance", "Used", "Share", "Projected", "Evidence", "State"},
      "llrrrrll"};
  std::vector<std::string> notes;
  for (const AllowanceUse& use : report.uses) {
    const Allowance& allowance = use.allowance;
    const std::string_view measure = name_in(allowance_measure_names, allowance.measure);
    sheet.rows.push_back({printable(allowance.account), std::string(measure),
                          allowance_amount(allowance.amount, allowance),
                          (use.is_lower_bound ? ">= " : "") + allowance_amount(use.used, allowance),
                          use.used_share ? format_share(*use.used_share) : "-",
                          use.projected_share ? format_share(*use.projected_share) : "-",
                          printable(use.evidence), std::string(allowance_state_words(use.state))});
    if (use.runs_out) {
      notes.push_back(fmt::format("At its mean pace so far, {} uses up its {} allowance at {} UTC.",
                                  quote(allowance.account), measure, format_time(*use.runs_out)));
    }
  }
  for (const std::string& note : report.notes) notes.push_back(printable(note));
  return wrapped(allowance_headline(report)) + "\n" + to_text(sheet) + notes_text(notes);
}

Json allowance_json(const AllowanceReport& report, const Warnings& warnings) {
  Json json = to_record(report);
  json["warnings"] = warnings;
  return json;
}

void add_allowance_metrics(std::span<const AllowanceUse> uses, Metrics& metrics) {
  for (const AllowanceUse& use : uses) {
    const std::string& account = use.allowance.account;
    const std::string_view measure = name_in(allowance_measure_names, use.allowance.measure);
    const Metrics::Labels labels{{"account", account}, {"measure", measure}};
    metrics.add("allowance_used_ratio", "The share of this month's allowance that is used.",
                use.used_share, labels);
    metrics.add("allowance_projected_ratio",
                "The share that the month's mean pace would use by its end.", use.projected_share,
                labels);
    for (const auto& [name, state] : allowance_state_names) {
      metrics.add("allowance_state", "1 for the state that an allowance is in.", use.state == state,
                  {{"account", account}, {"measure", measure}, {"state", name}});
    }
  }
}

}  // namespace joulepod
