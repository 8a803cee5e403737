#pragma once

#include <map>
#include <string>

#include "operation/activity/classifier.hpp"
#include "operation/activity/gpu_use.hpp"
#include "operation/activity/spells.hpp"

// What the GPUs of a node's jobs have done lately. The agent or a `run` samples them and writes
// this, and whoever reads the meter next, such as an epilog, divides the energy by it.

namespace joulepod {

/// One GPU since its present job began. Times are uptimes.
struct LoggedGpu {
  Duration held_since;
  /// Those that ended in the last few minutes, in order. There is at least one.
  std::vector<Spell> spells;
  /// Up to then, the last spell is taken to go on.
  Duration valid_until;
  GpuUse use;
  BusyClock recent_clock;

  /// The spells cut to that time. They leave out what nobody saw.
  [[nodiscard]] std::vector<Spell> spells_between(Duration begin, Duration end) const;
  [[nodiscard]] CurrentActivity current(Duration now) const;
};

void fields(auto& field, Like<LoggedGpu> auto& gpu) {
  field("held_since_s", gpu.held_since);
  field("spells", gpu.spells);
  field("valid_until_s", gpu.valid_until);
  field("use", gpu.use);
  field("recent_clock", gpu.recent_clock);
}

inline constexpr int activity_log_version = 1;

struct ActivityLog {
  int version = activity_log_version;
  std::string boot_id;
  bool simulated = false;
  /// By UUID.
  std::map<std::string, LoggedGpu> gpus;

  /// Null unless the GPU was sampled for the job that has had it since then.
  [[nodiscard]] const LoggedGpu* find(const std::string& uuid, Duration held_since) const;
};

void fields(auto& field, Like<ActivityLog> auto& log) {
  field("version", log.version);
  field("boot_id", log.boot_id);
  field("simulated", log.simulated);
  field("gpus", log.gpus);
}

/// One round of samples of a node's GPUs.
struct SampleRound {
  Duration uptime;
  /// A sample says nothing of a time that is further from it than this.
  Duration reach;
  std::vector<HeldSample> gpus;
  std::function<std::optional<Bandwidth>()> network = [] { return std::nullopt; };
};

/// Classifies the samples, and gives each the time since its GPU's last one.
void log_samples(ActivityLog& log, const SampleRound& round, const SpellThresholds& thresholds);

}  // namespace joulepod
