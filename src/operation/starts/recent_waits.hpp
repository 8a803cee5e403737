#pragma once

#include <map>

#include "base/core/time.hpp"

namespace joulepod {

/// Remembers a queue's longest wait of the last two weeks, since a rush that it has had can recur.
class RecentWaits {
 public:
  void record(Instant now, Duration wait);
  [[nodiscard]] Duration longest(Instant now) const;
  [[nodiscard]] const std::map<Instant, Duration>& longest_by_day() const {
    return longest_by_day_;
  }

  bool operator==(const RecentWaits&) const = default;

 private:
  std::map<Instant, Duration> longest_by_day_;
};

}  // namespace joulepod
