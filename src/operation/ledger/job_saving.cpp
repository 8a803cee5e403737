#include "operation/ledger/job_saving.hpp"

#include <algorithm>
#include <map>

namespace joulepod {

ShareInterval energy_share_of(const Uncertain<Energy>& saved, Energy used) {
  // The lower end of a wide interval must not take the baseline's energy to zero.
  const auto share = [&](Energy amount) {
    return amount / std::max({used + amount, used / 2, units::J});
  };
  return {.value = share(saved.value), .low = share(saved.low()), .high = share(saved.high())};
}

ShareInterval slowdown_of(const Uncertain<Duration>& lost, Duration took) {
  const auto share = [&](Duration time) {
    return time / std::max({took - time, took / 10, 0.001 * units::s});
  };
  return {.value = share(lost.value), .low = share(lost.low()), .high = share(lost.high())};
}

JobSaving saving_of(const Attempt& attempt, const Tally& tally) {
  JobSaving saving{.deferred = attempt.deferred};
  std::map<SpeedBasis, Energy> used_by_basis;
  Energy used;
  for (const AttemptStay& each : attempt.stays) {
    const StaySaving& own = each.stay.saving;
    saving.is_too_short = saving.is_too_short || own.is_too_short;
    if (saving.curve.empty()) saving.curve = own.curve;
    if (own.parts.empty()) continue;
    Uncertain<Duration> lost;
    Duration covered;
    for (const SavingPart& part : own.parts) {
      used_by_basis[part.basis] += part.used;
      used += part.used;
      saving.it_energy += part.saved;
      lost += part.lost;
      covered += part.time;
    }
    // A job goes at the pace of its slowest node.
    const ShareInterval slowdown =
        slowdown_of(lost, std::max(each.stay.end - each.stay.start, covered));
    if (!saving.basis || std::abs(slowdown.value) > std::abs(saving.slowdown.value))
      saving.slowdown = slowdown;
    saving.basis = std::ranges::max_element(used_by_basis, {}, [](const auto& entry) {
                     return entry.second;
                   })->first;
  }
  if (!saving.basis) return saving;
  // The moments before the governor has begun are not worth a mention.
  saving.is_partly_modelled =
      is_by_experiment(*saving.basis) && used_by_basis[SpeedBasis::model] > 0.05 * used;
  // A running job's usage may be behind its saving.
  saving.energy_share =
      energy_share_of(saving.it_energy, std::max(tally.it_energy().value_or(Energy{}), used));
  const std::optional<Mass> carbon = tally.mass(Tally::carbon_kg);
  if (carbon && tally.it_energy() > Energy{})
    saving.carbon = *carbon * (saving.it_energy.value / tally.it_energy().value());
  return saving;
}

UsageGroup moved_back(UsageGroup usage, Duration span) {
  for (Segment& segment : usage.segments) {
    segment.start_ms -= to_ms(span);
    segment.end_ms -= to_ms(span);
  }
  return usage;
}

}  // namespace joulepod
