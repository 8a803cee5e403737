#pragma once

#include "operation/activity/gpu_use.hpp"

namespace joulepod {

/// What a job's GPUs are doing now, taken together.
struct JobActivity {
  ByActivity<int> gpus;
  /// Of the spells of its GPUs that are idle, empty or hung.
  Duration shortest_waste;
  Duration longest_waste;
  /// If not, it also has GPUs that are not counted here.
  bool has_all_nodes = false;

  void add(const CurrentActivity& gpu);
  [[nodiscard]] int all_gpus() const;
  [[nodiscard]] int wasted_gpus() const;
  /// The kind of waste to name it by: hung before idle before empty. Empty if it has none.
  [[nodiscard]] std::optional<Activity> main_waste() const;
  /// Every GPU on every node is known to be empty; or some are hung, and none of the rest works,
  /// as when the ranks of a collective wait for one that has stopped.
  [[nodiscard]] bool is_wholly_empty_or_hung() const;
};

void fields(auto& field, Like<JobActivity> auto& job) {
  for (const auto& [name, activity] : activity_names) field(name.data(), job.gpus[activity]);
  field("shortest_waste_s", job.shortest_waste);
  field("longest_waste_s", job.longest_waste);
  field("has_all_nodes", job.has_all_nodes);
}

}  // namespace joulepod
