#pragma once

#include <algorithm>
#include <map>
#include <optional>

namespace joulepod {

/// Counts how often each value occurs. With no plan to compare with, the most common value among
/// similar devices is taken to be the right one.
template <class T>
class Histogram {
 public:
  void add(const T& value, int weight = 1) {
    counts_[value] += weight;
    total_ += weight;
  }

  [[nodiscard]] int total() const { return total_; }
  [[nodiscard]] const std::map<T, int>& counts() const { return counts_; }
  [[nodiscard]] int of(const T& value) const {
    const auto found = counts_.find(value);
    return found == counts_.end() ? 0 : found->second;
  }

  /// The most common value; the greatest of those that tie. T{} if there is none.
  [[nodiscard]] T mode() const {
    const auto best = std::max_element(counts_.rbegin(), counts_.rend(),
                                       [](auto& a, auto& b) { return a.second < b.second; });
    return best == counts_.rend() ? T{} : best->first;
  }

  /// The value that has more than half of the total.
  [[nodiscard]] std::optional<T> majority() const {
    const T best = mode();
    return 2 * of(best) > total_ ? std::optional(best) : std::nullopt;
  }

  /// The greatest value that has at least this share of the total, or else the mode.
  [[nodiscard]] T greatest_with_share(double share) const {
    const auto found = std::find_if(counts_.rbegin(), counts_.rend(),
                                    [&](auto& entry) { return entry.second >= share * total_; });
    return found == counts_.rend() ? mode() : found->first;
  }

 private:
  std::map<T, int> counts_;
  int total_ = 0;
};

}  // namespace joulepod
