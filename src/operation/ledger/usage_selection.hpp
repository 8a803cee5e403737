#pragma once

#include "operation/ledger/store.hpp"

namespace joulepod {

/// The usage that a filter admits. A scan fails once `abandoned`, if given, returns true.
class UsageSelection {
 public:
  UsageSelection(LedgerSnapshot& ledger, const UsageFilter& filter, std::function<bool()> abandoned)
      : labels(ledger.labels()),
        nodes(ledger.node_names()),
        ledger_(ledger),
        abandoned_(std::move(abandoned)) {
    for (const Label& label : labels) label_counts_.push_back(filter.admits(label));
    node_counts_.assign(nodes.size(), !filter.nodes);
    if (!filter.nodes) return;
    for (const std::int64_t node : ledger.nodes_named(*filter.nodes)) node_counts_.at(node) = true;
  }

  /// `visit` returns false to stop.
  template <class Visit>
  Result<void> scan(Period period, LedgerSnapshot::Detail detail, const Visit& visit) {
    constexpr int groups_between_polls = 8192;
    int seen = 0;
    const bool whole = ledger_.scan_usage(period, detail, [&](const UsageGroup& usage) {
      ++seen;
      if (seen % groups_between_polls == 0 && abandoned_ && abandoned_()) return false;
      return !label_counts_.at(usage.label) || !node_counts_.at(usage.node) || visit(usage);
    });
    if (whole) return {};
    return failure("the report was stopped, since nobody waits for it");
  }

  const std::vector<Label> labels;
  const std::vector<std::string> nodes;

 private:
  LedgerSnapshot& ledger_;
  std::function<bool()> abandoned_;
  std::vector<bool> label_counts_;
  std::vector<bool> node_counts_;
};

}  // namespace joulepod
