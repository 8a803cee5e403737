#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/core/quantity.hpp"

namespace joulepod {

/// Token buckets, one for each key.
class RateLimit {
 public:
  RateLimit(double per_second, double burst) : per_second_(per_second), burst_(burst) {}
  bool admits(const std::string& key);

 private:
  double per_second_;
  double burst_;
  std::mutex mutex_;
  /// The uptime at which each bucket is full again.
  std::map<std::string, Duration> full_at_;
  Duration swept_at_;
};

}  // namespace joulepod
