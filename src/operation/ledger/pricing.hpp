#pragma once

#include "operation/ledger/measured_pue.hpp"
#include "operation/ledger/store.hpp"
#include "operation/ledger/tally.hpp"

namespace joulepod {

/// Factors, with the PUE that meters give and the embodied carbon of each label's GPU model.
class PricedFactors {
 public:
  /// `labels` must outlive it.
  PricedFactors(Factors factors, const std::vector<Label>& labels,
                const std::vector<MeasuredPue>& measured = {});

  [[nodiscard]] const Factors& factors() const { return index_.factors(); }
  [[nodiscard]] Multipliers mean_over(Period period) const { return index_.mean_over(period); }
  /// The site's, unless the node is in a group whose own PUE is measured.
  [[nodiscard]] const FactorIndex& index_for(std::int64_t node) const {
    const auto found = group_of_node_.find(node);
    return found == group_of_node_.end() ? index_ : group_indices_[found->second];
  }
  /// The usage must lie within the factors' period.
  [[nodiscard]] Tally tally(const UsageGroup& usage) const {
    return Tally::of(usage, labels_.at(usage.label).kind, index_for(usage.node),
                     embodied_per_hour_[usage.label]);
  }

 private:
  FactorIndex index_;
  std::vector<FactorIndex> group_indices_;
  std::unordered_map<std::int64_t, std::size_t> group_of_node_;
  const std::vector<Label>& labels_;
  std::vector<double> embodied_per_hour_;
};

/// A part of a period that is all open, or all in one closed period.
struct PricedPeriod {
  Period period;
  /// Empty while it is open.
  std::optional<Closure> closure;
  /// The closure's, or else today's.
  std::shared_ptr<const PricedFactors> factors;
  /// What a closed one would have today.
  std::shared_ptr<const PricedFactors> current;

  /// Empty while it is open.
  [[nodiscard]] std::optional<std::int64_t> epoch() const {
    return closure ? std::optional(closure->epoch) : std::nullopt;
  }
  [[nodiscard]] bool counts(const Epochs& epochs) const {
    return closure ? epochs.was_there_in(closure->epoch) : !epochs.removed;
  }
  [[nodiscard]] bool counts(const UsageGroup& usage) const { return counts(usage.epochs); }
};

/// The period, cut where closed periods begin and end. `labels` must outlive the result.
Result<std::vector<PricedPeriod>> price_period(LedgerSnapshot& ledger, Period period,
                                               const FactorSource& source,
                                               const std::vector<Label>& labels);

std::set<std::string> gpu_models_in(const std::vector<Label>& labels);

/// Adds `sources` if it is new. False if the bases then differ, so that carbon cannot be added up.
bool add_sources(std::vector<FactorSources>& all, const FactorSources& sources);

}  // namespace joulepod
