#pragma once

#include "inputs/logs/pattern_settings.hpp"
#include "operation/activity/waste_config.hpp"
#include "operation/governor/search.hpp"
#include "operation/schedulers/local/run.hpp"

// `joulepod tune`: probes settings under a running command, and saves the best as a profile.
namespace joulepod {

struct TuneSettings {
  OptionalSetting max_slowdown, name, gpus, knob, probe_time, probes;
  PatternSettings steps;
  bool repeat = false;
  bool once = false;
  bool stop = false;
};

inline constexpr std::array<SettingKey<TuneSettings>, 6> tune_keys{{
    {"max_slowdown", &TuneSettings::max_slowdown, "SHARE",
     "How much longer it may take; 3% by default"},
    {"name", &TuneSettings::name, "NAME", "Of the profile to save; tuned-COMMAND by default"},
    {"gpus", &TuneSettings::gpus, "LIST",
     "NVML indices or UUIDs; CUDA_VISIBLE_DEVICES or all by default"},
    {"knob", &TuneSettings::knob, "KNOB", "Try only the cap, or only the clock"},
    {"probe_time", &TuneSettings::probe_time, "SPAN",
     "The least time at each setting; 5s by default"},
    {"probes", &TuneSettings::probes, "N", "The most settings to measure; 12 by default"},
}};

struct SavedProfile {
  std::string name;
  std::string path;
  /// The request for it that works on any node.
  std::string spelled_out;
};

struct TuneReport {
  std::string gpu;
  bool simulated = false;
  double max_slowdown = 0;
  /// The format of the steps, or "whole runs".
  std::string timed_by;
  /// The host's share for all of the tuned GPUs together.
  Power host_power;
  std::vector<Probe> probes;
  TunedPoint best;
  bool finished = false;
  /// Why it is not finished.
  std::string cut_short;
  std::optional<SavedProfile> profile;
  /// The command's job id in the ledger.
  std::string job_id;
  int command_status = 0;
  bool restored = false;

  /// The command's own if it failed, and otherwise 1 unless a profile is saved and the GPUs
  /// restored.
  [[nodiscard]] int status() const {
    if (command_status != 0) return command_status;
    return profile && restored ? 0 : 1;
  }
};

struct TuneListener {
  Warn warning;
  /// After each probe, with all of them so far.
  std::function<void(const std::vector<Probe>&)> probed;
  /// While the command may still be running.
  std::function<void(const TuneReport&)> saved;
};

Result<TuneReport> tune(NodeConfig config, const WasteConfig& waste, const TuneSettings& settings,
                        const RunCommand& command, const TuneListener& listener);

}  // namespace joulepod
