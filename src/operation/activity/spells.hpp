#pragma once

#include <vector>

#include "base/formats/record.hpp"
#include "operation/activity/activity.hpp"

namespace joulepod {

/// How long a spell must last to count. Once it has, all of it counts.
struct SpellThresholds {
  Duration idle_after = 5 * units::min;
  Duration hung_after = 5 * units::min;
};

/// A stretch of time in which a GPU did one thing, on any one clock.
struct Spell {
  Duration begin;
  Duration end;
  Activity activity = Activity::unknown;
  /// It looks idle or hung, but has not yet lasted long enough to count as that.
  bool is_pause = false;
  Power mean_power;

  [[nodiscard]] Duration length() const { return end - begin; }
  /// If it ended now.
  [[nodiscard]] Activity counts_as() const { return is_pause ? Activity::working : activity; }
};

void fields(auto& field, Like<Spell> auto& spell) {
  field("begin_s", spell.begin);
  field("end_s", spell.end);
  field("activity", spell.activity);
  field("is_pause", spell.is_pause);
  field("mean_power_w", spell.mean_power);
}

/// Adds what a sample showed to a GPU's spells, of which only the last can be a pause. A pause that
/// ends is work, such as a checkpoint or a data load, unless nobody saw how it ended.
void extend_spells(std::vector<Spell>& spells, const Spell& step,
                   const SpellThresholds& thresholds);

}  // namespace joulepod
