#include "operation/starts/clean_start.hpp"

#include <cmath>

#include "model/site/forecast.hpp"
#include "model/site/outcome.hpp"

namespace joulepod {
namespace {

constexpr Duration forecast_refresh = 6 * units::h;

Duration clamp_run_time(Duration expected) {
  return std::clamp(expected, units::s, limits::deferral);
}

std::pair<std::int64_t, std::int64_t> hours_of(Instant start, Duration expected) {
  return {static_cast<std::int64_t>(start.since_epoch / units::h),
          std::llround(std::ceil((start + clamp_run_time(expected)).since_epoch / units::h))};
}

}  // namespace

bool StartBook::has_room(Instant start, Duration expected, int gpus) {
  const auto is_in_the_way = [&](Period period) {
    return !period.clipped_to({start, start + expected}).empty();
  };
  if (std::ranges::any_of(closed_, is_in_the_way)) return false;
  for (auto [hour, end] = hours_of(start, expected); hour < end; ++hour) {
    if (const std::int64_t taken = booked_[hour]; taken > 0 && taken + gpus > gpus_) return false;
  }
  return true;
}

void StartBook::take(Instant start, Duration expected, int gpus) {
  for (auto [hour, end] = hours_of(start, expected); hour < end; ++hour) booked_[hour] += gpus;
}

Instant StartBook::cleanest(const StepSeries& outlook, Period starts, Duration expected, int gpus,
                            std::optional<Instant> present) {
  const auto score_of = [&](Instant t) {
    return outlook.integral({t, t + clamp_run_time(expected)});
  };
  const Instant latest = std::min(starts.end, starts.begin + limits::deferral);
  Instant best = starts.begin;
  const double worth_waiting = score_of(best) * (1 - negligible_saving);
  double to_beat = worth_waiting;
  for (Instant t = floor_to(best, units::h) + units::h; t <= latest; t = t + units::h) {
    const double score = score_of(t);
    if (score >= to_beat || !has_room(t, expected, gpus)) continue;
    best = t;
    to_beat = score;
  }
  const bool keeps_present =
      present && *present > starts.begin && *present <= latest &&
      has_room(*present, expected, gpus) &&
      score_of(*present) < std::min(worth_waiting, to_beat * (1 + negligible_saving));
  return keeps_present ? *present : best;
}

void CleanStarts::refresh(Instant now) {
  const Instant cut = floor_to(now, forecast_refresh);
  if (forecast_at_ == cut) return;
  forecast_at_ = cut;
  outlook_.reset();
  if (const Result<Signal> known = known_until(grid_, cut))
    outlook_ = known->over({cut, cut + forecast_refresh + 2 * limits::deferral});
}

Instant CleanStarts::choose(Instant now, Duration wait, Duration expected, int gpus) {
  refresh(now);
  const Instant start =
      outlook_ ? book_.cleanest(*outlook_, {now, now + wait}, expected, gpus) : now;
  book_.take(start, expected, gpus);
  return start;
}

}  // namespace joulepod
