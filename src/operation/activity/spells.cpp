#include "operation/activity/spells.hpp"

namespace joulepod {
namespace {

/// Joins `next` to the last spell if it goes on from that.
void append_spell(std::vector<Spell>& spells, const Spell& next) {
  if (spells.empty() || spells.back().activity != next.activity || spells.back().end != next.begin)
    return spells.push_back(next);
  Spell& last = spells.back();
  const Energy energy = last.mean_power * last.length() + next.mean_power * next.length();
  last.end = next.end;
  last.mean_power = energy / last.length();
}

Duration threshold_of(Activity activity, const SpellThresholds& thresholds) {
  if (activity == Activity::idle) return thresholds.idle_after;
  return activity == Activity::hung ? thresholds.hung_after : Duration{};
}

}  // namespace

void extend_spells(std::vector<Spell>& spells, const Spell& step,
                   const SpellThresholds& thresholds) {
  if (step.length() <= Duration{}) return;
  if (!spells.empty() && spells.back().is_pause) {
    Spell pause = spells.back();
    const bool is_unbroken = pause.end == step.begin && step.activity != Activity::unknown;
    if (!is_unbroken || step.activity != pause.activity) {
      spells.pop_back();
      pause.activity = is_unbroken ? Activity::working : Activity::unknown;
      pause.is_pause = false;
      append_spell(spells, pause);
    }
  }
  append_spell(spells, step);
  Spell& last = spells.back();
  last.is_pause = last.length() < threshold_of(last.activity, thresholds);
}

}  // namespace joulepod
