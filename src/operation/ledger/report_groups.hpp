#pragma once

#include <unordered_map>

#include "operation/ledger/report.hpp"
#include "operation/ledger/usage_selection.hpp"

namespace joulepod {

/// Finds the row of a report that usage belongs to, and makes it if it is new.
class ReportGroups {
 public:
  /// All of these must outlive it.
  ReportGroups(LedgerSnapshot& ledger, const ReportQuery& query, const UsageSelection& selection,
               Report& report);

  /// The days, weeks or months that it groups by. With no such key, the whole period.
  [[nodiscard]] const std::vector<CalendarStep>& steps() const { return steps_; }
  /// Call it before each piece of the period. A closed one has the node groups of its closing.
  void begin_piece(const std::optional<Closure>& closure);
  /// The usage must lie within that step.
  std::uint32_t row_of(const UsageGroup& usage, std::size_t step);

 private:
  /// The numbers of names in `names_`. A row has one for each key.
  using Key = std::array<std::uint32_t, most_grouping_keys>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };
  struct Name {
    std::string text;
    bool is_remainder = false;

    auto operator<=>(const Name&) const = default;
  };

  std::uint32_t number_of(const Name& name);
  std::uint32_t number_of_text(const std::string& text);
  std::uint32_t number_of_label(const Label& label, Grouping by);
  std::vector<std::uint32_t> group_numbers(const NodeGroupings& groupings);
  /// By label, by node or by step, as the key needs.
  std::vector<std::uint32_t> numbers_for(Grouping by);
  std::uint32_t cluster_of(const UsageGroup& usage, std::uint32_t of_node);
  [[nodiscard]] std::vector<std::string> shown_node_names() const;

  LedgerSnapshot& ledger_;
  const ReportQuery& query_;
  const UsageSelection& selection_;
  Report& report_;
  std::vector<std::vector<std::string>> clusters_;
  std::vector<CalendarStep> steps_;
  std::vector<Name> names_;
  std::map<Name, std::uint32_t> numbers_of_names_;
  /// For each key.
  std::vector<std::vector<std::uint32_t>> numbers_;
  std::unordered_map<Key, std::uint32_t, KeyHash> rows_;
};

}  // namespace joulepod
