#pragma once

#include "operation/ledger/meter_windows.hpp"
#include "operation/ledger/pricing.hpp"

// Holds the nodes' usage against the meters:
//
//   IT meter       = jobs + idle + unattributed + other IT
//   facility meter = IT meter + cooling and losses
//
// Each side is taken over the time in which its meters read. Other IT is what is left over, and no
// job is charged for it.

namespace joulepod {

/// The nodes' IT energy, by its use.
struct NodesEnergy {
  Energy jobs;
  Energy idle;
  Energy unattributed;

  [[nodiscard]] Energy sum() const { return jobs + idle + unattributed; }
  NodesEnergy& operator+=(const NodesEnergy& other);
};

struct BalanceWindow {
  MeterWindow meters;
  NodesEnergy nodes;
  /// What the report charges the nodes for cooling and losses. Only where no IT meter reads.
  Energy charged_overhead;
};

enum class MeterFault { it_below_nodes, facility_below_nodes, facility_below_it, pue_too_high };

inline constexpr std::array<Named<MeterFault>, 4> meter_fault_names{
    {{"it_below_nodes", MeterFault::it_below_nodes},
     {"facility_below_nodes", MeterFault::facility_below_nodes},
     {"facility_below_it", MeterFault::facility_below_it},
     {"pue_too_high", MeterFault::pue_too_high}}};

/// All the windows that have one fault.
struct MeterFinding {
  Instant first;
  Duration time;
  /// What the meter at fault read, and what it is held against.
  Energy read;
  Energy other;
};

/// The sum of some windows.
struct BalanceSums {
  /// What each meter read, and for how long.
  std::optional<Energy> facility, it;
  Duration facility_time, it_time;
  /// While the IT meter read.
  NodesEnergy nodes;
  /// While both read: facility − IT.
  std::optional<Energy> overhead;
  Energy it_alone;
  /// While only the facility meter read.
  std::optional<Energy> facility_alone;
  NodesEnergy nodes_under_facility;
  Energy charged_overhead;
  /// Of the windows that give a PUE.
  Energy pue_facility, pue_it;
  Duration pue_time;
  std::map<MeterFault, MeterFinding> findings;

  void add(const BalanceWindow& window);
  [[nodiscard]] std::optional<Energy> other_it() const;
  /// Of `facility_alone`, what neither the nodes nor their modelled overhead explain.
  [[nodiscard]] std::optional<Energy> other_facility() const;
  [[nodiscard]] std::optional<double> pue() const;
};

struct MeterBalance {
  MeterScope scope;
  std::vector<BalanceWindow> windows;
  BalanceSums sums;
  /// Something saw the nodes between their jobs. If not, their idling is a part of other IT.
  bool idle_is_known = false;
  /// Of all that the facility meter read. Each is NaN where it is unknown.
  double carbon_kg = 0;
  double cost = 0;
};

/// Makes the balance of the site and of each group that has readings in the pieces' time.
class BalanceBuilder {
 public:
  /// A meter is left out unless the filter admits all of the usage that it feeds.
  BalanceBuilder(LedgerSnapshot& ledger, const UsageFilter& filter,
                 const std::vector<PricedPeriod>& pieces);

  /// Usage that the piece counts, and that is not nested.
  void add(const UsageGroup& usage, const UsageKind& kind, const PricedPeriod& piece);
  /// The site's comes first.
  std::vector<MeterBalance> finish();
  /// The readings of a closed piece are no longer those that it was closed with.
  [[nodiscard]] bool has_late_readings() const { return has_late_readings_; }

 private:
  MeterBalance read_meters(LedgerSnapshot& ledger, const MeterScope& scope,
                           const std::vector<PricedPeriod>& pieces);

  std::vector<MeterBalance> balances_;
  /// By node, the indices of the balances that it is in.
  std::vector<std::vector<std::size_t>> balances_of_;
  bool has_late_readings_ = false;
};

}  // namespace joulepod
