#include "operation/ledger/demand.hpp"

#include <algorithm>

namespace joulepod {
namespace {

void spread_over_quarters(const Segment& segment, std::int64_t first_quarter,
                          std::vector<double>& sums_mj) {
  const auto length_ms = static_cast<double>(segment.end_ms - segment.start_ms);
  for (std::int64_t start_ms = segment.start_ms; start_ms < segment.end_ms;) {
    const std::int64_t quarter = start_ms / meter_bucket_ms;
    const std::int64_t end_ms = std::min(segment.end_ms, (quarter + 1) * meter_bucket_ms);
    sums_mj.at(quarter - first_quarter) +=
        static_cast<double>(segment.it_mj) * static_cast<double>(end_ms - start_ms) / length_ms;
    start_ms = end_ms;
  }
}

std::vector<EnergyInterval> measured_facility(LedgerSnapshot& ledger, const PricedPeriod& piece) {
  std::vector<EnergyInterval> intervals;
  for (const MeterRow& row :
       ledger.meter_readings({.level = MeterLevel::facility}, piece.period, piece.epoch()))
    intervals.push_back({.period = row.period(), .energy = from_mj(row.mj)});
  return intervals;
}

/// A month that is partly closed comes in parts, and the higher peak is the month's.
void add_demand(ReportedDemand part, std::vector<ReportedDemand>& all) {
  const auto same = std::ranges::find_if(all, [&](const ReportedDemand& each) {
    return each.name == part.name && each.month == part.month && each.currency == part.currency;
  });
  if (same == all.end()) return all.push_back(std::move(part));
  if (!part.peak) return;
  if (same->peak && same->is_measured == part.is_measured) {
    part.coverage += same->coverage;
    part.coarse = part.coarse || same->coarse;
    same->coverage = part.coverage;
    same->coarse = part.coarse;
  }
  if (part.peak > same->peak) *same = std::move(part);
}

}  // namespace

DemandBuilder::DemandBuilder(const UsageFilter& filter, const std::vector<PricedPeriod>& pieces)
    : pieces_(pieces), first_quarter_(to_ms(pieces.front().period.begin) / meter_bucket_ms) {
  const auto has_charges = [](const PricedPeriod& piece) {
    return !piece.factors->factors().demand.empty();
  };
  if (filter.admits_all_usage() && std::ranges::any_of(pieces, has_charges))
    nodes_mj_.resize(to_ms(pieces.back().period.end) / meter_bucket_ms - first_quarter_ + 1);
}

void DemandBuilder::add(const UsageGroup& usage) {
  if (nodes_mj_.empty()) return;
  for (const Segment& segment : usage.segments)
    spread_over_quarters(segment, first_quarter_, nodes_mj_);
}

std::vector<EnergyInterval> DemandBuilder::estimated_facility(LedgerSnapshot& ledger,
                                                              const PricedPeriod& piece) const {
  const std::int64_t begin_ms = to_ms(piece.period.begin);
  const std::int64_t end_ms = to_ms(piece.period.end);
  std::vector<double> meter_mj(nodes_mj_.size());
  for (const MeterRow& row :
       ledger.meter_readings({.level = MeterLevel::it}, piece.period, piece.epoch())) {
    const MeterRow part = row.part(begin_ms, end_ms);
    spread_over_quarters({.start_ms = part.start_ms, .end_ms = part.end_ms, .it_mj = part.mj},
                         first_quarter_, meter_mj);
  }
  std::vector<EnergyInterval> intervals;
  for (std::int64_t quarter = begin_ms / meter_bucket_ms; quarter * meter_bucket_ms < end_ms;
       ++quarter) {
    const double it_mj =
        std::max(nodes_mj_[quarter - first_quarter_], meter_mj[quarter - first_quarter_]);
    if (it_mj == 0) continue;
    const Period period = piece.period.clipped_to(
        {instant_at_ms(quarter * meter_bucket_ms), instant_at_ms((quarter + 1) * meter_bucket_ms)});
    intervals.push_back(
        {.period = period,
         .energy = it_mj / 1000 * piece.factors->mean_over(period).facility * units::J});
  }
  return intervals;
}

Result<std::vector<ReportedDemand>> DemandBuilder::finish(LedgerSnapshot& ledger) const {
  std::vector<ReportedDemand> all;
  if (nodes_mj_.empty()) return all;
  for (const PricedPeriod& piece : pieces_) {
    const Factors& factors = piece.factors->factors();
    Tariff tariff;
    tariff.zone = TRY(TimeZone::parse(factors.demand_timezone));
    for (const StoredDemandCharge& each : factors.demand) tariff.demand.push_back(each.charge());
    // The two lists have the same charges and months, in the same order.
    const auto measured = demand_charges(tariff, measured_facility(ledger, piece), piece.period);
    const auto estimated = demand_charges(tariff, estimated_facility(ledger, piece), piece.period);
    for (std::size_t i = 0; i < measured.size(); ++i) {
      const bool misses_peak = estimated.at(i).coverage > measured[i].coverage + 1e-9 &&
                               estimated[i].peak > measured[i].peak;
      const bool by_meter = measured[i].peak && !misses_peak;
      add_demand({by_meter ? measured[i] : estimated.at(i), by_meter,
                  factors.sources.currency.value_or("")},
                 all);
    }
  }
  return all;
}

}  // namespace joulepod
