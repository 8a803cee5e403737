#include "operation/ledger/usage_group.hpp"

#include <utility>

namespace joulepod {
namespace {

std::int64_t in_proportion(std::int64_t amount, std::int64_t part, std::int64_t whole) {
  if (part >= whole) return amount;
  if (part == 0) return 0;
  return std::llround(static_cast<double>(amount) * static_cast<double>(part) /
                      static_cast<double>(whole));
}

std::int64_t time_before(const Segment& segment, std::int64_t t_ms) {
  return std::clamp(t_ms, segment.start_ms, segment.end_ms) - segment.start_ms;
}

std::int64_t energy_before(const Segment& segment, std::int64_t t_ms) {
  return in_proportion(segment.it_mj, time_before(segment, t_ms),
                       segment.end_ms - segment.start_ms);
}

/// The running totals are rounded, and not each part, so that the parts add up to the whole.
Amounts amounts_before(const UsageGroup& group, std::int64_t t_ms) {
  std::int64_t all_ms = 0;
  std::int64_t past_ms = 0;
  std::int64_t past_mj = 0;
  for (const Segment& segment : group.segments) {
    all_ms += segment.end_ms - segment.start_ms;
    past_ms += time_before(segment, t_ms);
    past_mj += energy_before(segment, t_ms);
  }
  const Amounts& all = group.amounts;
  Amounts past{.gpu_ms = in_proportion(all.gpu_ms, past_ms, all_ms),
               .gpu_mj = in_proportion(all.gpu_mj, past_mj, all.gpu_mj + all.host_mj)};
  past.host_mj = past_mj - past.gpu_mj;
  past.host_measured_mj = in_proportion(all.host_measured_mj, past.host_mj, all.host_mj);
  if (all.throttled_ms) past.throttled_ms = in_proportion(*all.throttled_ms, past_ms, all_ms);
  return past;
}

}  // namespace

Segment UsageGroup::extent() const {
  Segment whole{.start_ms = INT64_MAX, .it_mj = amounts.gpu_mj + amounts.host_mj};
  for (const Segment& segment : segments) {
    whole.start_ms = std::min(whole.start_ms, segment.start_ms);
    whole.end_ms = std::max(whole.end_ms, segment.end_ms);
  }
  return whole;
}

void UsageGroup::append(const UsageGroup& row) {
  amounts += row.amounts;
  segments.push_back(row.segments.front());
}

UsageCutter::UsageCutter(const UsageGroup& whole, std::int64_t start_ms)
    : whole_(whole),
      reached_ms_(start_ms),
      passed_(amounts_before(whole, start_ms)),
      part_{.label = whole.label,
            .node = whole.node,
            .attempt = whole.attempt,
            .epochs = whole.epochs,
            .metered = whole.metered} {}

const UsageGroup& UsageCutter::cut_up_to(std::int64_t end_ms) {
  const std::int64_t start_ms = std::exchange(reached_ms_, end_ms);
  part_.amounts = amounts_before(whole_, end_ms);
  part_.amounts -= passed_;
  passed_ += part_.amounts;
  part_.segments.clear();
  for (const Segment& segment : whole_.segments) {
    if (segment.end_ms <= start_ms || segment.start_ms >= end_ms) continue;
    part_.segments.push_back(
        {.start_ms = std::max(segment.start_ms, start_ms),
         .end_ms = std::min(segment.end_ms, end_ms),
         .it_mj = energy_before(segment, end_ms) - energy_before(segment, start_ms)});
  }
  return part_;
}

}  // namespace joulepod
