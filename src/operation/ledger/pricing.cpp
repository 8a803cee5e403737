#include "operation/ledger/pricing.hpp"

namespace joulepod {
namespace {

Factors with_site_pue(Factors factors, const std::vector<MeasuredPue>& measured) {
  if (measured.empty()) return factors;
  std::string& cooling = factors.sources.cooling;
  cooling = "PUE measured by the facility and IT meters; where they give none, " + cooling;
  if (!measured.front().nodes)
    factors.stretches = with_measured_pue(factors.stretches, factors.end, measured.front().windows);
  return factors;
}

}  // namespace

std::set<std::string> gpu_models_in(const std::vector<Label>& labels) {
  std::set<std::string> models;
  for (const Label& label : labels) models.insert(label.kind.gpu_model);
  return models;
}

PricedFactors::PricedFactors(Factors factors, const std::vector<Label>& labels,
                             const std::vector<MeasuredPue>& measured)
    : index_(with_site_pue(std::move(factors), measured)), labels_(labels) {
  std::map<std::int64_t, std::vector<const MeasuredPue*>> groups_of_node;
  for (const MeasuredPue& group : measured) {
    if (!group.nodes) continue;
    for (const std::int64_t node : *group.nodes) groups_of_node[node].push_back(&group);
  }
  std::map<std::vector<const MeasuredPue*>, std::size_t> made;
  for (const auto& [node, groups] : groups_of_node) {
    const auto [entry, is_new] = made.try_emplace(groups, group_indices_.size());
    group_of_node_[node] = entry->second;
    if (!is_new) continue;
    Factors own = index_.factors();
    for (const MeasuredPue* group : groups)
      own.stretches = with_measured_pue(own.stretches, own.end, group->windows);
    group_indices_.emplace_back(std::move(own));
  }

  const auto& rates = index_.factors().embodied_kg_per_hour;
  for (const Label& label : labels) {
    const auto found = rates.find(label.kind.gpu_model);
    embodied_per_hour_.push_back(found == rates.end() ? NAN : found->second);
  }
}

Result<std::vector<PricedPeriod>> price_period(LedgerSnapshot& ledger, Period period,
                                               const FactorSource& source,
                                               const std::vector<Label>& labels) {
  Factors today = TRY(source(period, gpu_models_in(labels)));
  // Factors may reach back before the period, to price an earlier start.
  const Period priced{today.stretches.empty()
                          ? period.begin
                          : std::min(period.begin, today.stretches.front().begin),
                      period.end};
  const std::vector<MeasuredPue> measured = measured_pue(ledger, priced, {});
  const auto current = std::make_shared<const PricedFactors>(std::move(today), labels, measured);
  std::vector<PricedPeriod> pieces;
  Instant reached = period.begin;
  const auto add_open = [&](Instant end) {
    if (reached < end)
      pieces.push_back({.period = {reached, end}, .factors = current, .current = current});
  };
  for (auto& [closure, factors] : ledger.closures(period)) {
    const Period part = closure.period.clipped_to(period);
    const Instant first = factors.stretches.empty() ? part.begin : factors.stretches.front().begin;
    const std::vector<MeasuredPue> as_closed =
        measured_pue(ledger, priced.clipped_to({first, part.end}), closure.epoch);
    const auto frozen = std::make_shared<const PricedFactors>(factors, labels, as_closed);
    add_open(part.begin);
    // With no site named today, there is nothing to revise the factors by but the meters.
    auto revised = current;
    if (!current->factors().named) {
      revised = measured.empty() && as_closed.empty()
                    ? frozen
                    : std::make_shared<const PricedFactors>(factors, labels, measured);
    }
    pieces.push_back({.period = part, .closure = closure, .factors = frozen, .current = revised});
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
