#include "operation/ledger/views/receipt_line.hpp"

#include "base/formats/human.hpp"
#include "operation/ledger/views/ledger_views.hpp"
#include "operation/ledger/views/saving_views.hpp"

namespace joulepod {
namespace {

template <class Q>
std::string figure_in(const std::optional<Q>& amount, Q unit) {
  return amount ? fmt::format("{:.4g}", *amount / unit) : "unknown";
}

}  // namespace

std::string receipt_line(const Receipt& receipt) {
  const Tally& tally = receipt.tally;
  const std::optional<Energy> facility = tally.energy(Tally::facility_mj);
  const std::optional<Mass> carbon = tally.mass(Tally::carbon_kg);
  std::vector<std::string> sentences = job_saving_lines(receipt);
  if (sentences.empty()) sentences.emplace_back("No saving is claimed.");
  return fmt::format("Used {} {}, {}; {}. {}", format(facility ? facility : tally.it_energy()),
                     facility ? "with cooling" : "of IT energy",
                     carbon ? format(carbon) + " CO2e" : "carbon unknown",
                     name_of(tally.evidence()), join(sentences, " "));
}

std::string receipt_figures(const Receipt& receipt) {
  const Tally& tally = receipt.tally;
  std::string used =
      fmt::format("joulepod_it_kwh={} joulepod_kwh={} joulepod_kg_co2e={} joulepod_evidence={}",
                  figure_in(tally.it_energy(), units::kWh),
                  figure_in(tally.energy(Tally::facility_mj), units::kWh),
                  figure_in(tally.mass(Tally::carbon_kg), units::kg),
                  replace_all(name_of(tally.evidence()), " ", "_"));
  const JobSaving& saving = receipt.saving;
  if (!saving.basis) return used;
  return fmt::format("{} joulepod_saved_it_kwh={:.4g} joulepod_saving_basis={}", used,
                     saving.it_energy.value / units::kWh,
                     name_in(names_of(*saving.basis), *saving.basis));
}

}  // namespace joulepod
