#include "operation/agent/dead_jobs.hpp"

namespace joulepod {

bool DeadJobFinder::is_dead(const NodeJob& job, Duration& next_look) const {
  if (uptime() < next_look) return false;
  next_look = uptime() + grace_;
  const Scheduler& scheduler = *schedulers_.at(job.handle.scheduler);
  if (scheduler.shows_on_node(job.on_node(node_))) return false;
  // Thousands of nodes may be asking one controller.
  next_look += 3 * grace_;
  return scheduler.holds_node(job.on_node(node_)) == false;
}

std::set<std::string> DeadJobFinder::find(const std::vector<NodeJob>& jobs) {
  std::set<std::string> dead;
  std::map<std::string, Duration> looks;
  for (const NodeJob& job : jobs) {
    const std::string key = job.stay.key();
    const auto known = next_looks_.find(key);
    looks[key] = known == next_looks_.end() ? job.start_uptime + grace_ : known->second;
    if (is_dead(job, looks[key])) dead.insert(key);
  }
  next_looks_ = std::move(looks);
  return dead;
}

}  // namespace joulepod
