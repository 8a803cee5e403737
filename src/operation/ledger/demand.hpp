#pragma once

#include "model/site/tariff.hpp"
#include "operation/ledger/pricing.hpp"

namespace joulepod {

struct ReportedDemand : MonthlyDemand {
  /// By the site's facility meter. Otherwise it is IT energy times the modelled PUE.
  bool is_measured = false;
  std::string currency;
};

/// Works out the tariff's demand charges for the whole site.
class DemandBuilder {
 public:
  /// There are none unless the filter admits all usage. `pieces` must outlive it.
  DemandBuilder(const UsageFilter& filter, const std::vector<PricedPeriod>& pieces);

  /// Usage that its piece counts, and that is not nested.
  void add(const UsageGroup& usage);
  /// One for each charge and month.
  Result<std::vector<ReportedDemand>> finish(LedgerSnapshot& ledger) const;

 private:
  std::vector<EnergyInterval> estimated_facility(LedgerSnapshot& ledger,
                                                 const PricedPeriod& piece) const;

  const std::vector<PricedPeriod>& pieces_;
  std::int64_t first_quarter_ = 0;
  /// The nodes' IT energy by quarter hour. Empty if there is no charge.
  std::vector<double> nodes_mj_;
};

}  // namespace joulepod
