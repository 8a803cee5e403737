#include "operation/ledger/receipt_details.hpp"

#include <algorithm>

namespace joulepod {

std::vector<PowerStep> power_steps(Period span, const std::vector<UsageGroup>& usage,
                                   const std::vector<Label>& labels) {
  constexpr int most_steps = 96;
  std::int64_t shortest_ms = INT64_MAX;
  std::int64_t known_until_ms = 0;
  for (const UsageGroup& group : usage) {
    known_until_ms = std::max(known_until_ms, group.extent().end_ms);
    for (const Segment& segment : group.segments)
      shortest_ms = std::min(shortest_ms, segment.end_ms - segment.start_ms);
  }
  // A running job's latest usage has not come yet, and is not 0.
  span.end = std::min(span.end, instant_at_ms(known_until_ms));
  if (span.empty()) return {};
  const int count = std::clamp(
      static_cast<int>(std::min(1e6, span.length() / from_ms(shortest_ms))), 1, most_steps);
  std::vector<PowerStep> steps(count);
  for (int i = 0; i < count; ++i) {
    PowerStep& step = steps[i];
    step.period = {span.begin + span.length() * i / count,
                   span.begin + span.length() * (i + 1) / count};
    std::int64_t gpu_mj = 0;
    for (const UsageGroup& group : usage) {
      const Segment extent = group.extent();
      if (extent.end_ms <= to_ms(step.period.begin) || extent.start_ms >= to_ms(step.period.end))
        continue;
      const Amounts part = part_of(group, to_ms(step.period.begin), to_ms(step.period.end)).amounts;
      gpu_mj += part.gpu_mj;
      step.gpu_time[labels.at(group.label).kind.activity] += from_ms(part.gpu_ms);
    }
    step.gpu_power = from_mj(gpu_mj) / step.period.length();
  }
  return steps;
}

GpuFindings gpu_findings(const Attempt& attempt) {
  // A GPU that was watched for less of its stay may have had a process in the rest.
  constexpr double least_watched_share = 0.75;
  GpuFindings findings;
  std::vector<ClockedGpu> gpus;
  Duration busy;
  Duration at_top_clock;
  for (const AttemptStay& each : attempt.stays) {
    for (const GpuUse& use : each.stay.gpu_use) {
      const bool was_watched =
          use.watched >= least_watched_share * (each.stay.end - each.stay.start);
      if (was_watched && use.empty > Duration{} && use.empty >= use.watched)
        ++findings.never_had_a_process;
      gpus.push_back({.node = each.node, .index = use.index, .clock = use.clock});
      busy += use.clock.busy;
      at_top_clock += use.clock.clock_share * use.clock.busy;
    }
  }
  if (busy > Duration{}) findings.clock_share = at_top_clock / busy;
  findings.straggler = find_straggler(gpus);
  return findings;
}

}  // namespace joulepod
