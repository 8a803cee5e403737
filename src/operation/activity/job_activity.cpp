#include "operation/activity/job_activity.hpp"

#include <algorithm>
#include <numeric>

namespace joulepod {

void JobActivity::add(const CurrentActivity& gpu) {
  if (is_waste(gpu.activity)) {
    shortest_waste = wasted_gpus() == 0 ? gpu.lasted : std::min(shortest_waste, gpu.lasted);
    longest_waste = std::max(longest_waste, gpu.lasted);
  }
  ++gpus[gpu.activity];
}

int JobActivity::all_gpus() const {
  return std::accumulate(gpus.values.begin(), gpus.values.end(), 0);
}

int JobActivity::wasted_gpus() const {
  return gpus[Activity::idle] + gpus[Activity::empty] + gpus[Activity::hung];
}

std::optional<Activity> JobActivity::main_waste() const {
  for (const Activity activity : {Activity::hung, Activity::idle, Activity::empty}) {
    if (gpus[activity] > 0) return activity;
  }
  return std::nullopt;
}

bool JobActivity::is_wholly_empty_or_hung() const {
  return has_all_nodes && main_waste() && main_waste() != Activity::idle &&
         wasted_gpus() == all_gpus();
}

}  // namespace joulepod
