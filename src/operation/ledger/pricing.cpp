#include "operation/ledger/pricing.hpp"

namespace joulepod {

std::set<std::string> gpu_models_in(const std::vector<Label>& labels) {
  std::set<std::string> models;
  for (const Label& label : labels) models.insert(label.kind.gpu_model);
  return models;
}

PricedFactors::PricedFactors(Factors factors, const std::vector<Label>& labels)
    : index_(std::move(factors)), labels_(labels) {
  const auto& rates = index_.factors().embodied_kg_per_hour;
  for (const Label& label : labels) {
    const auto found = rates.find(label.kind.gpu_model);
    embodied_per_hour_.push_back(found == rates.end() ? NAN : found->second);
  }
}

Result<std::vector<PricedPeriod>> price_period(LedgerSnapshot& ledger, Period period,
                                               const FactorSource& source,
                                               const std::vector<Label>& labels) {
  const auto current =
      std::make_shared<const PricedFactors>(TRY(source(period, gpu_models_in(labels))), labels);
  std::vector<PricedPeriod> pieces;
  Instant reached = period.begin;
  const auto add_open = [&](Instant end) {
    if (reached < end)
      pieces.push_back({.period = {reached, end}, .factors = current, .current = current});
  };
  for (auto& [closure, factors] : ledger.closures(period)) {
    const auto frozen = std::make_shared<const PricedFactors>(std::move(factors), labels);
    const Period part = closure.period.clipped_to(period);
    add_open(part.begin);
    // With no site named today, there is nothing to revise the factors by.
    pieces.push_back({.period = part,
                      .closure = closure,
                      .factors = frozen,
                      .current = current->factors().named ? current : frozen});
    reached = part.end;
  }
  add_open(period.end);
  return pieces;
}

bool add_sources(std::vector<FactorSources>& all, const FactorSources& sources) {
  if (std::ranges::count(all, sources) == 0) all.push_back(sources);
  return std::ranges::all_of(
      all, [&](const FactorSources& each) { return each.basis == sources.basis; });
}

}  // namespace joulepod
