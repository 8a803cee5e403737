#pragma once

#include <algorithm>
#include <map>
#include <optional>

namespace joulepod {

/// Votes for values. With no plan to compare with, what most peers do is the pattern.
template <class T>
class Votes {
 public:
  void add(const T& value, int votes = 1) {
    counts_[value] += votes;
    total_ += votes;
  }

  [[nodiscard]] int total() const { return total_; }
  [[nodiscard]] const std::map<T, int>& counts() const { return counts_; }
  [[nodiscard]] int of(const T& value) const {
    const auto found = counts_.find(value);
    return found == counts_.end() ? 0 : found->second;
  }

  /// The value with the most votes; the greatest of those that tie. Default if there are none.
  [[nodiscard]] T winner() const {
    const auto best = std::max_element(counts_.rbegin(), counts_.rend(),
                                       [](auto& a, auto& b) { return a.second < b.second; });
    return best == counts_.rend() ? T{} : best->first;
  }

  /// The value with more than half of the votes.
  [[nodiscard]] std::optional<T> majority() const {
    const T best = winner();
    return 2 * of(best) > total_ ? std::optional(best) : std::nullopt;
  }

  /// The greatest value with at least this share of the votes, or else the winner.
  [[nodiscard]] T greatest_with(double share) const {
    const auto found = std::find_if(counts_.rbegin(), counts_.rend(),
                                    [&](auto& entry) { return entry.second >= share * total_; });
    return found == counts_.rend() ? winner() : found->first;
  }

 private:
  std::map<T, int> counts_;
  int total_ = 0;
};

/// A container's size, for sums with the graph's signed indices.
template <class Container>
int count_of(const Container& items) {
  return static_cast<int>(items.size());
}

}  // namespace joulepod
