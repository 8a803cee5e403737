#pragma once

#include <set>

#include "operation/ledger/apportion.hpp"
#include "operation/ledger/sqlite/tables.hpp"

namespace joulepod {

/// Updates the usage rows that are derived from imports, and from what meters missed, within one
/// transaction. Rows that stay the same are not touched, so that a closed period shows no
/// adjustment for them.
class Derivation {
 public:
  explicit Derivation(LedgerTables& ledger) : ledger_(ledger) {}

  void note_new_job(std::int64_t attempt, const ImportedJob& job);
  void note_changed_attempt(std::int64_t attempt) { changed_attempts_.insert(attempt); }
  /// The meter replaces what was estimated or imported for that time.
  void note_metered(std::int64_t node, Period period);
  /// What imports have put under `old_node` belongs to `node`.
  void note_same_node(std::int64_t old_node, std::int64_t node);
  void note_readings(std::int64_t node) { whole_nodes_.insert(node); }
  /// Leaves the nodes with readings to a later transaction.
  void forget_readings() { whole_nodes_.clear(); }
  void finish();
  /// After `finish`: the nodes that had readings under two kinds of name at once.
  [[nodiscard]] const std::set<std::int64_t>& named_twice() const { return named_twice_; }

 private:
  struct NodeFacts {
    bool has_readings = false;
    std::vector<Period> metered;
  };
  struct NodePart {
    std::int64_t node = 0;
    ApportionedJob job;
  };
  using Existing = std::multimap<StoredUsage, std::int64_t>;

  const NodeFacts& facts_of(std::int64_t node);
  std::int64_t node_of(const std::string& cluster, const std::string& name);
  std::vector<NodePart> parts_of_import(std::int64_t attempt, const ImportedJob& job);
  /// What there is to derive of an attempt: all that no meter has counted.
  std::vector<NodePart> parts_of(std::int64_t attempt, const std::optional<ImportedJob>& imported);
  void derive_parts(const std::vector<NodePart>& parts, Existing& existing);
  void derive_attempt(std::int64_t attempt);
  void derive_whole_nodes();
  void put(std::vector<DerivedRow> rows, std::int64_t node, Existing& existing);
  void retire(const Existing& existing);

  LedgerTables& ledger_;
  std::unordered_map<std::int64_t, NodeFacts> facts_;
  std::unordered_map<std::int64_t, std::int64_t> derived_to_ms_;
  std::set<std::int64_t> changed_attempts_;
  /// Estimates for these are of what was expected and not seen.
  std::set<std::int64_t> metered_attempts_;
  /// With readings, a node's jobs share its energy, so it is derived as a whole at the end.
  std::set<std::int64_t> whole_nodes_;
  std::set<std::int64_t> named_twice_;
};

}  // namespace joulepod
