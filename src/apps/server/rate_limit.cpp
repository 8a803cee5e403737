#include "apps/server/rate_limit.hpp"

#include "base/os/clock.hpp"

namespace joulepod {

bool RateLimit::admits(const std::string& key) {
  const Duration now = uptime();
  const std::lock_guard lock(mutex_);
  if (now - swept_at_ > 10 * units::s) {
    std::erase_if(full_at_, [&](const auto& each) { return each.second < now; });
    swept_at_ = now;
  }
  Duration& full_at = full_at_[key];
  const Duration next = std::max(full_at, now) + units::s / per_second_;
  if (next > now + burst_ / per_second_ * units::s) return false;
  full_at = next;
  return true;
}

}  // namespace joulepod
