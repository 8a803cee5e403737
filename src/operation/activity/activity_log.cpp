#include "operation/activity/activity_log.hpp"

#include <algorithm>

namespace joulepod {
namespace {

/// The meter is read at least once a minute while there is a job.
constexpr Duration spells_kept_for = 3 * units::min;
constexpr Duration recent_clock_memory = 5 * units::min;

void log_sample(LoggedGpu& gpu, const HeldSample& sample, Activity activity,
                const SampleRound& round, const SpellThresholds& thresholds) {
  Duration begin = sample.held_since;
  if (!gpu.spells.empty()) begin = std::max(begin, gpu.spells.back().end);
  if (gpu.held_since != sample.held_since) gpu = {.held_since = sample.held_since};
  // After a gap, this sample only starts a spell.
  if (round.uptime - begin > round.reach) begin = round.uptime - 0.001 * units::s;

  const Spell step{.begin = begin,
                   .end = round.uptime,
                   .activity = activity,
                   .mean_power = sample.counters.power.value_or(sample.envelope.idle_power)};
  if (step.length() <= Duration{}) return;
  extend_spells(gpu.spells, step, thresholds);
  gpu.valid_until = round.uptime + round.reach;
  if (activity == Activity::unknown) return;
  gpu.use.watched += step.length();
  if (activity == Activity::empty) gpu.use.empty += step.length();
  if (activity != Activity::working) return;
  gpu.use.clock.add(sample.counters, sample.envelope.top_clock, step.length());
  gpu.recent_clock.add(sample.counters, sample.envelope.top_clock, step.length(),
                       recent_clock_memory);
}

}  // namespace

std::vector<Spell> LoggedGpu::spells_between(Duration begin, Duration end) const {
  std::vector<Spell> cut = spells;
  if (!cut.empty() && end <= valid_until) cut.back().end = end;
  for (Spell& spell : cut) {
    spell.begin = std::max(spell.begin, begin);
    spell.end = std::min(spell.end, end);
  }
  std::erase_if(cut, [](const Spell& spell) { return spell.length() <= Duration{}; });
  return cut;
}

CurrentActivity LoggedGpu::current(Duration now) const {
  if (spells.empty() || now > valid_until) return {};
  const Spell& last = spells.back();
  return {.activity = last.counts_as(),
          .lasted = last.length(),
          .power = last.mean_power,
          .clock = recent_clock};
}

const LoggedGpu* ActivityLog::find(const std::string& uuid, Duration held_since) const {
  const auto found = gpus.find(uuid);
  return found != gpus.end() && found->second.held_since == held_since ? &found->second : nullptr;
}

void log_samples(ActivityLog& log, const SampleRound& round, const SpellThresholds& thresholds) {
  const std::vector<Activity> activities = classify_node(round.gpus, round.network);
  for (std::size_t i = 0; i < round.gpus.size(); ++i)
    log_sample(log.gpus[round.gpus[i].uuid], round.gpus[i], activities[i], round, thresholds);

  const Duration oldest = round.uptime - std::max(spells_kept_for, round.reach);
  for (auto& [uuid, gpu] : log.gpus)
    std::erase_if(gpu.spells, [&](const Spell& spell) { return spell.end < oldest; });
  std::erase_if(log.gpus, [](const auto& entry) { return entry.second.spells.empty(); });
}

}  // namespace joulepod
