#pragma once

#include <set>

#include "ledger/apportion.hpp"

namespace joulepod {

/// The node of a job whose nodes are not known.
inline constexpr const char* unknown_node = "(unknown)";

/// Keeps the usage rows that follow from imports true, through one transaction. Rows that stay the
/// same are not touched, so that a closed period shows no adjustment for them.
class Derivation {
 public:
  explicit Derivation(Ledger& ledger) : ledger_(ledger) {}

  void note_new_job(std::int64_t run, const ImportedJob& job);
  void note_changed_job(std::int64_t run, const ImportedJob& job);
  void note_stay(std::int64_t run, std::int64_t node);
  void note_metered(std::int64_t node, Period period);
  void note_readings(std::int64_t node) { whole_nodes_.insert(node); }
  void finish();
  /// After `finish`: the nodes that had readings under two kinds of name at once.
  [[nodiscard]] const std::set<std::int64_t>& named_twice() const { return named_twice_; }

 private:
  struct NodeFacts {
    bool has_readings = false;
    std::vector<Period> metered;
  };
  using Existing = std::multimap<StoredUsage, std::int64_t>;

  const NodeFacts& facts_of(std::int64_t node);
  std::vector<std::int64_t> nodes_of(const ImportedJob& job);
  bool has_stay(std::int64_t run, std::int64_t node);
  void derive_job(std::int64_t run, const ImportedJob& job, Existing& existing,
                  bool may_have_stays);
  void derive_whole_nodes();
  void put(const std::vector<DerivedRow>& rows, std::int64_t node, Existing& existing);
  void retire(const Existing& existing);

  Ledger& ledger_;
  std::unordered_map<std::int64_t, NodeFacts> facts_;
  std::unordered_map<std::int64_t, std::int64_t> derived_to_ms_;
  /// With readings, a node's jobs bear on one another, so it is derived as a whole at the end.
  std::set<std::int64_t> whole_nodes_;
  std::set<std::int64_t> named_twice_;
};

}  // namespace joulepod
