#include "operation/ledger/saving_sums.hpp"

#include <algorithm>
#include <cmath>

#include "operation/ledger/usage_selection.hpp"

namespace joulepod {
namespace {

class SavingScanner {
 public:
  SavingScanner(LedgerSnapshot& ledger, const SavingScan& scan,
                const std::function<void(const CountedSaving&)>& visit)
      : ledger_(ledger),
        scan_(scan),
        visit_(visit),
        selection_(ledger, scan.filter, scan.abandoned),
        deferrals_(ledger.deferrals(scan.period)) {
    if (scan.filter.nodes) nodes_ = ledger.nodes_named(*scan.filter.nodes);
  }

  Result<std::vector<FactorSources>> run(const FactorSource& source) {
    const auto reaching_back = [&](Period period, const std::set<std::string>& models) {
      const Period longer = with_earliest_starts(ledger_, period);
      Result<Factors> factors = source(longer, models);
      has_earlier_factors_ = factors.has_value();
      return factors || longer == period ? std::move(factors) : source(period, models);
    };
    const std::vector<PricedPeriod> pieces =
        TRY(price_period(ledger_, scan_.period, reaching_back, selection_.labels));
    for (const PricedPeriod& piece : pieces)
      add_sources(sources_, piece.factors->factors().sources);
    if (scan_.filter.profile) TRY(find_attempts_with_profile());
    for (const PricedPeriod& piece : pieces) {
      TRY(visit_parts(piece));
      visit_sleeps(piece);
      if (!deferrals_.empty()) TRY(visit_clean_starts(piece));
    }
    return sources_;
  }

 private:
  /// Carbon on different bases, or cost in different currencies, has no sum.
  void visit(CountedSaving saving) const {
    for (const FactorSources& each : sources_) {
      if (each.basis != sources_.front().basis) saving.amount.carbon.value = NAN * units::kg;
      if (each.currency != sources_.front().currency) saving.amount.cost = NAN;
    }
    visit_(saving);
  }

  Result<void> find_attempts_with_profile() {
    return selection_.scan(scan_.period, LedgerSnapshot::Detail::sums,
                           [&](const UsageGroup& usage) {
                             if (usage.attempt) attempts_with_profile_.insert(*usage.attempt);
                             return true;
                           });
  }

  [[nodiscard]] bool is_admitted(const StoredSaving& saving) const {
    if (nodes_ && !nodes_->contains(saving.node)) return false;
    const UsageFilter& filter = scan_.filter;
    // An experiment that was too short has no part to name its profile, so the job's usage decides.
    if (!saving.part && filter.profile) return attempts_with_profile_.contains(saving.attempt);
    if (!filter.user && !filter.account && !filter.partition && !filter.profile) return true;
    const bool is_sleep = saving.part && saving.part->lever == Lever::sleep;
    const Label label{.kind = {.use = is_sleep ? Use::idle : Use::job,
                               .profile = saving.part ? saving.part->profile : std::string()},
                      .owner = saving.owner};
    return filter.admits(label);
  }

  Result<void> visit_parts(const PricedPeriod& piece) {
    constexpr int savings_between_polls = 8192;
    int seen = 0;
    bool is_abandoned = false;
    ledger_.scan_savings(piece.period, [&](const StoredSaving& saving) {
      ++seen;
      is_abandoned = seen % savings_between_polls == 0 && scan_.abandoned && scan_.abandoned();
      if (piece.counts(saving.epochs) && is_admitted(saving)) visit(counted_in(piece, saving));
      return !is_abandoned;
    });
    if (is_abandoned) return failure("the report was stopped, since nobody waits for it");
    return {};
  }

  void visit_sleeps(const PricedPeriod& piece) {
    ledger_.scan_sleeps(piece.period, [&](const StoredSleep& sleep) {
      const StoredSaving saving{
          .node = sleep.node,
          .period = sleep.period,
          .epochs = {.added = sleep.added_in_epoch},
          .simulated = sleep.simulated,
          .part = sleep_saving(sleep.idle, sleep.standby, sleep.period.length())};
      if (piece.counts(saving.epochs) && is_admitted(saving)) visit(counted_in(piece, saving));
    });
  }

  [[nodiscard]] CountedSaving counted_in(const PricedPeriod& piece,
                                         const StoredSaving& saving) const {
    if (!saving.part) return {.stored = saving};
    const Period inside = saving.period.clipped_to(piece.period);
    const double share = inside.length() / saving.period.length();
    const Multipliers factors = piece.factors->mean_over(inside);
    const Uncertain<Energy> saved = saving.part->saved.times(share);
    const auto carbon_of = [&](Energy energy) {
      return energy / units::J * factors.carbon_kg * units::kg;
    };
    return {.stored = saving,
            .lever = saving.part->lever,
            .is_measured = is_by_experiment(saving.part->basis),
            .amount = {.used = share * saving.part->used,
                       .it_energy = saved,
                       .carbon = {.value = carbon_of(saved.value),
                                  .noise = carbon_of(saved.noise),
                                  .below = carbon_of(saved.below),
                                  .above = carbon_of(saved.above)},
                       .cost = saved.value / units::J * factors.cost},
            .is_last_piece =
                saving.period.end <= piece.period.end || piece.period.end >= scan_.period.end};
  }

  /// A clean start saves no IT energy: the same usage meets another grid, weather and price.
  Result<void> visit_clean_starts(const PricedPeriod& piece) {
    return selection_.scan(
        piece.period, LedgerSnapshot::Detail::sums, [&](const UsageGroup& usage) {
          const auto deferral = deferrals_.find(usage.attempt.value_or(0));
          if (deferral == deferrals_.end() || !piece.counts(usage) ||
              !piece.counts(deferral->second.epochs))
            return true;
          const Label& label = selection_.labels[usage.label];
          if (label.kind.use != Use::job) return true;
          Tally saved = piece.factors->tally(moved_back(usage, deferral->second.span));
          saved.add(piece.factors->tally(usage), -1);
          if (!piece.closure && !has_earlier_factors_) saved.forget_carbon();
          const StoredSaving stored{
              .attempt = deferral->first,
              .node = usage.node,
              .owner = label.owner,
              .simulated = label.kind.simulated,
              .part = SavingPart{.lever = Lever::clean_start, .profile = label.kind.profile}};
          visit({.stored = stored,
                 .lever = Lever::clean_start,
                 .amount = {.carbon = {.value = saved[Tally::carbon_kg] * units::kg},
                            .cost = saved[Tally::cost]}});
          return true;
        });
  }

  LedgerSnapshot& ledger_;
  const SavingScan& scan_;
  const std::function<void(const CountedSaving&)>& visit_;
  UsageSelection selection_;
  std::unordered_map<std::int64_t, StoredDeferral> deferrals_;
  std::optional<std::set<std::int64_t>> nodes_;
  std::set<std::int64_t> attempts_with_profile_;
  std::vector<FactorSources> sources_;
  bool has_earlier_factors_ = false;
};

}  // namespace

SavedAmount& SavedAmount::operator+=(const SavedAmount& other) {
  used += other.used;
  it_energy += other.it_energy;
  carbon += other.carbon;
  cost += other.cost;
  return *this;
}

std::optional<Uncertain<Mass>> SavedAmount::known_carbon() const {
  return std::isnan(carbon.value / units::kg) ? std::nullopt : std::optional(carbon);
}

std::optional<ShareInterval> SavedAmount::energy_share() const {
  return used > Energy{} ? std::optional(energy_share_of(it_energy, used)) : std::nullopt;
}

void SavingSums::add(const CountedSaving& saving) {
  if (!saving.stored.part) return;
  (saving.is_measured ? measured : modelled) += saving.amount;
  simulated = simulated || saving.stored.simulated;
  has_any = true;
}

SavedAmount SavingSums::whole() const {
  SavedAmount sum = measured;
  sum += modelled;
  return sum;
}

Result<std::vector<FactorSources>> scan_savings(
    LedgerSnapshot& ledger, const SavingScan& scan, const FactorSource& source,
    const std::function<void(const CountedSaving&)>& visit) {
  return SavingScanner(ledger, scan, visit).run(source);
}

Period with_earliest_starts(LedgerSnapshot& ledger, Period period) {
  Duration longest;
  for (const auto& [attempt, deferral] : ledger.deferrals(period))
    longest = std::max(longest, deferral.span);
  return {longest > Duration{} ? floor_to(period.begin - longest, units::h) : period.begin,
          period.end};
}

}  // namespace joulepod
