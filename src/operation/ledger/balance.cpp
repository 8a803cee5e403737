#include "operation/ledger/balance.hpp"

#include <algorithm>

#include "operation/ledger/measured_pue.hpp"

namespace joulepod {
namespace {

/// A meter and the nodes' sensors may differ by this share before that is a finding.
constexpr double meter_tolerance = 0.02;

void add_known(std::optional<Energy>& sum, Energy more) { sum = sum.value_or(Energy{}) + more; }

void add_to_windows(const UsageGroup& usage, Use use, const FactorIndex& factors,
                    std::vector<BalanceWindow>& windows) {
  Energy NodesEnergy::*part_of_use = &NodesEnergy::jobs;
  if (use == Use::idle) part_of_use = &NodesEnergy::idle;
  if (use == Use::unattributed) part_of_use = &NodesEnergy::unattributed;
  const auto end_of = [](const BalanceWindow& each) { return each.meters.period.end; };
  auto first = windows.begin();
  for (const Segment& segment : usage.segments) {
    const Period used = segment.period();
    // Most segments start in the same window as the one before.
    if (first == windows.end() || used.begin < first->meters.period.begin ||
        used.begin >= end_of(*first))
      first = std::ranges::upper_bound(windows, used.begin, {}, end_of);
    for (auto window = first; window != windows.end() && window->meters.period.begin < used.end;
         ++window) {
      const Period part = used.clipped_to(window->meters.period);
      if (part.empty()) continue;
      const Energy energy = from_mj(segment.it_mj) * (part.length() / used.length());
      window->nodes.*part_of_use += energy;
      if (!window->meters.it)
        window->charged_overhead += energy * (factors.mean_over(part).facility - 1);
    }
  }
}

void price_facility(const MeterRows& rows, const PricedPeriod& piece, MeterBalance& balance) {
  for (const MeterRow& row : rows) {
    const MeterRow part = row.part(to_ms(piece.period.begin), to_ms(piece.period.end));
    const Multipliers mean = piece.factors->mean_over(part.period());
    // The multipliers are for a joule of IT energy.
    const double it_j = from_mj(part.mj) / units::J / mean.facility;
    balance.carbon_kg += it_j * mean.carbon_kg;
    balance.cost += it_j * mean.cost;
  }
}

}  // namespace

NodesEnergy& NodesEnergy::operator+=(const NodesEnergy& other) {
  jobs += other.jobs;
  idle += other.idle;
  unattributed += other.unattributed;
  return *this;
}

void BalanceSums::add(const BalanceWindow& window) {
  const MeterWindow& read = window.meters;
  const Duration time = read.period.length();
  const auto note = [&](MeterFault fault, Energy own, Energy other) {
    MeterFinding& finding =
        findings.try_emplace(fault, MeterFinding{.first = read.period.begin}).first->second;
    finding.time += time;
    finding.read += own;
    finding.other += other;
  };
  const Energy least = window.nodes.sum() * (1 - meter_tolerance);
  if (read.facility) {
    add_known(facility, *read.facility);
    facility_time += time;
  }
  if (!read.it) {
    add_known(facility_alone, *read.facility);
    nodes_under_facility += window.nodes;
    charged_overhead += window.charged_overhead;
    if (*read.facility < least)
      note(MeterFault::facility_below_nodes, *read.facility, window.nodes.sum());
    return;
  }

  add_known(it, *read.it);
  it_time += time;
  nodes += window.nodes;
  if (*read.it < least) note(MeterFault::it_below_nodes, *read.it, window.nodes.sum());
  if (!read.facility) {
    it_alone += *read.it;
    return;
  }

  add_known(overhead, *read.facility - *read.it);
  if (read.pue()) {
    pue_facility += *read.facility;
    pue_it += *read.it;
    pue_time += time;
  } else if (*read.facility != *read.it) {
    note(*read.facility < *read.it ? MeterFault::facility_below_it : MeterFault::pue_too_high,
         *read.facility, *read.it);
  }
}

std::optional<Energy> BalanceSums::other_it() const {
  return it ? std::optional(*it - nodes.sum()) : std::nullopt;
}

std::optional<Energy> BalanceSums::other_facility() const {
  if (!facility_alone) return std::nullopt;
  return *facility_alone - nodes_under_facility.sum() - charged_overhead;
}

std::optional<double> BalanceSums::pue() const {
  return pue_it > Energy{} ? std::optional(pue_facility / pue_it) : std::nullopt;
}

BalanceBuilder::BalanceBuilder(LedgerSnapshot& ledger, const UsageFilter& filter,
                               const std::vector<PricedPeriod>& pieces)
    : balances_of_(ledger.node_names().size()) {
  if (!filter.admits_all_labels()) return;
  std::set<MeterScope> scopes;
  for (const StoredMeter& each : ledger.meters()) scopes.insert(each.meter.scope);
  const auto selected =
      filter.nodes ? std::optional(ledger.nodes_named(*filter.nodes)) : std::nullopt;
  for (const MeterScope& scope : scopes) {
    const std::set<std::int64_t> nodes = nodes_in(ledger, scope);
    if (selected && (nodes.empty() || !std::ranges::includes(*selected, nodes))) continue;
    MeterBalance balance = read_meters(ledger, scope, pieces);
    if (balance.windows.empty()) continue;
    for (std::int64_t node = 0; node < std::ssize(balances_of_); ++node) {
      if (scope.is_site() || nodes.contains(node)) balances_of_[node].push_back(balances_.size());
    }
    balances_.push_back(std::move(balance));
  }
}

MeterBalance BalanceBuilder::read_meters(LedgerSnapshot& ledger, const MeterScope& scope,
                                         const std::vector<PricedPeriod>& pieces) {
  MeterBalance balance{.scope = scope};
  for (const PricedPeriod& piece : pieces) {
    const auto rows_of = [&](MeterLevel level) {
      const SiteMeter meter{.level = level, .scope = scope};
      MeterRows rows = ledger.meter_readings(meter, piece.period, piece.epoch());
      if (piece.closure && rows != ledger.meter_readings(meter, piece.period, {}))
        has_late_readings_ = true;
      return rows;
    };
    const MeterRows facility = rows_of(MeterLevel::facility);
    for (const MeterWindow& window : meter_windows(facility, rows_of(MeterLevel::it), piece.period))
      balance.windows.push_back({.meters = window});
    price_facility(facility, piece, balance);
    const FactorSources& first = pieces.front().factors->factors().sources;
    const FactorSources& own = piece.factors->factors().sources;
    if (own.basis != first.basis) balance.carbon_kg = NAN;
    if (own.currency != first.currency) balance.cost = NAN;
  }
  return balance;
}

void BalanceBuilder::add(const UsageGroup& usage, const UsageKind& kind,
                         const PricedPeriod& piece) {
  for (const std::size_t index : balances_of_.at(usage.node)) {
    MeterBalance& balance = balances_[index];
    if (kind.use != Use::job || is_gpu_reading(kind.gpu_method)) balance.idle_is_known = true;
    add_to_windows(usage, kind.use, piece.factors->index_for(usage.node), balance.windows);
  }
}

std::vector<MeterBalance> BalanceBuilder::finish() {
  for (MeterBalance& balance : balances_) {
    for (const BalanceWindow& window : balance.windows) balance.sums.add(window);
    if (balance.sums.facility) continue;
    balance.carbon_kg = NAN;
    balance.cost = NAN;
  }
  return std::move(balances_);
}

}  // namespace joulepod
