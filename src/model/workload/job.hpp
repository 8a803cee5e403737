#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "base/core/quantity.hpp"
#include "model/workload/constants.hpp"
#include "model/workload/failures.hpp"
#include "model/workload/training.hpp"

namespace joulepod {

/// The parts of a layout that the user has fixed.
struct LayoutPins {
  std::optional<int> tp;
  std::optional<int> cp;
  std::optional<int> pp;
  std::optional<int> vp;
  std::optional<int> dp;
  std::optional<int> ep;
  std::optional<int> micro_batch;
  std::optional<Sharding> sharding;
  std::optional<Recompute> recompute;
  std::optional<int> sync_interval;
  /// Where `sync_interval` is open, the search may try local steps up to this many.
  int most_sync_interval = 1;

  /// Whether they fix a whole layout, and do not only narrow the search.
  [[nodiscard]] bool state_a_layout() const { return tp && pp && micro_batch; }
  bool operator==(const LayoutPins&) const = default;
};

struct ModelledStep {
  Training training;
  std::string framework{default_framework};
  LayoutPins pins;
};

/// A step time that the user knows, at the default profile.
struct KnownStep {
  Duration time;
  /// How far the true mean may lie from it, either way.
  double spread = 0.05;
  /// The share of it in which the GPUs compute.
  double duty_cycle = 0.85;
};

inline constexpr Duration usual_checkpoint_interval = 3 * units::h;

struct GpuRange {
  int least = 1;
  int most = 1;
};

struct Job {
  std::string name;
  std::variant<ModelledStep, KnownStep> step;
  double steps = 0;
  std::optional<double> tokens_per_step;
  GpuRange gpus;
  /// Empty if it never stops to write one.
  std::optional<Duration> checkpoint_every;
  /// Where it is set, the job writes one after so many steps instead, however long they take.
  std::optional<double> checkpoint_steps;
  /// Empty to have it follow from the model's size and the storage.
  std::optional<Duration> checkpoint_pause;
  /// Whether it takes the interval that loses least, with `checkpoint_every` as the longest.
  bool checkpoint_at_best = false;
  /// Empty if it is taken never to fail.
  std::optional<Reliability> reliability;
  /// Where each key was set, as "job.toml:14", for messages.
  std::map<std::string, std::string, std::less<>> places;

  [[nodiscard]] std::string place_of(std::string_view key) const {
    const auto found = places.find(key);
    return found == places.end() ? name : found->second;
  }
};

}  // namespace joulepod
