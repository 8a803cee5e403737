#pragma once

#include "operation/ledger/usage.hpp"

// Usage as a ledger gives it back. Labels, nodes and attempts are the ledger's own numbers.

namespace joulepod {

/// The profile of usage that no meter saw, and the node of a job whose nodes are not known.
inline constexpr const char* unknown_profile = "unknown";
inline constexpr const char* unknown_node = "(unknown)";

/// The kind and the owner of a usage row, which many rows share.
struct Label {
  UsageKind kind;
  JobOwner owner;

  auto operator<=>(const Label&) const = default;
};

/// IT energy that is spread evenly from `start_ms` to `end_ms`.
struct Segment {
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  std::int64_t it_mj = 0;

  [[nodiscard]] Period period() const { return {instant_at_ms(start_ms), instant_at_ms(end_ms)}; }
  bool operator==(const Segment&) const = default;
};

/// Closing a period raises the ledger's epoch, and the period counts what was there until then.
struct Epochs {
  std::int64_t added = 0;
  /// Set once better data has replaced it.
  std::optional<std::int64_t> removed;

  [[nodiscard]] bool was_there_in(std::int64_t epoch) const {
    return added <= epoch && (!removed || *removed > epoch);
  }
  bool operator==(const Epochs&) const = default;
};

/// One usage row, or the sum of rows that differ only in time. Carbon follows the segments, so a
/// sum has the same carbon as its rows on any grid.
struct UsageGroup {
  std::int64_t label = 0;
  std::int64_t node = 0;
  std::optional<std::int64_t> attempt;
  Epochs epochs;
  /// Otherwise it follows from an import, or is an estimate.
  bool metered = false;
  Amounts amounts;
  /// One for each row.
  std::vector<Segment> segments;

  /// From the earliest start to the latest end.
  [[nodiscard]] Segment extent() const;
  /// Adds a row that differs from this group only in time.
  void append(const UsageGroup& row);
  bool operator==(const UsageGroup&) const = default;
};

/// Cuts a group into parts, one after another. They add up to the whole, to the millijoule.
class UsageCutter {
 public:
  /// `whole` must outlive it.
  UsageCutter(const UsageGroup& whole, std::int64_t start_ms);

  /// It has no segment if nothing falls there, and is valid until the next call.
  const UsageGroup& cut_up_to(std::int64_t end_ms);

 private:
  const UsageGroup& whole_;
  std::int64_t reached_ms_;
  Amounts passed_;
  UsageGroup part_;
};

inline UsageGroup part_of(const UsageGroup& whole, std::int64_t start_ms, std::int64_t end_ms) {
  return UsageCutter(whole, start_ms).cut_up_to(end_ms);
}

inline constexpr std::int64_t day_ms = 86'400'000;

}  // namespace joulepod
