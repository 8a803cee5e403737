#include "budget/clean_start.hpp"

#include <cmath>

#include "plan/objective.hpp"
#include "site/forecast.hpp"

namespace joulepod {
namespace {

constexpr Duration forecast_refresh = 6 * units::h;

}  // namespace

void CleanStarts::refresh(Instant now) {
  const Instant cut = floor_to(now, forecast_refresh);
  if (made_ == cut) return;
  made_ = cut;
  outlook_.reset();
  if (const Result<Signal> known = known_until(grid_, cut))
    outlook_ = known->over({cut, cut + forecast_refresh + 2 * longest_wait});
}

Instant CleanStarts::choose(Instant now, Duration wait, Duration expected, int gpus) {
  refresh(now);
  expected = std::clamp(expected, units::s, longest_wait);
  const auto hours_from = [&](Instant start) {
    return std::pair{static_cast<std::int64_t>(start.since_epoch / units::h),
                     std::llround(std::ceil((start + expected).since_epoch / units::h))};
  };
  const auto has_room = [&](Instant start) {
    for (auto [hour, end] = hours_from(start); hour < end; ++hour) {
      if (booked_[hour] + gpus > gpus_) return false;
    }
    return true;
  };
  Instant best = now;
  if (outlook_) {
    double to_beat = outlook_->integral({now, now + expected}) * (1 - negligible_saving);
    const Instant latest = now + std::min(wait, longest_wait);
    for (Instant t = floor_to(now, units::h) + units::h; t <= latest; t = t + units::h) {
      const double score = outlook_->integral({t, t + expected});
      if (score >= to_beat || !has_room(t)) continue;
      best = t;
      to_beat = score;
    }
  }
  for (auto [hour, end] = hours_from(best); hour < end; ++hour) booked_[hour] += gpus;
  return best;
}

}  // namespace joulepod
