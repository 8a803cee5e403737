#include "operation/agent/dead_jobs.hpp"

namespace joulepod {

bool DeadJobFinder::is_dead(const NodeJob& job, Duration& next_check) const {
  if (uptime() < next_check) return false;
  next_check = uptime() + grace_;
  const Scheduler& scheduler = *schedulers_.at(job.handle.scheduler);
  if (scheduler.shows_on_node(job.on_node(node_))) return false;
  // Thousands of nodes may be asking one controller.
  next_check += 3 * grace_;
  return scheduler.holds_node(job.on_node(node_)) == false;
}

std::set<std::string> DeadJobFinder::find(const std::vector<NodeJob>& jobs) {
  std::set<std::string> dead;
  std::map<std::string, Duration> checks;
  for (const NodeJob& job : jobs) {
    const std::string key = job.stay.key();
    const auto known = next_checks_.find(key);
    checks[key] = known == next_checks_.end() ? job.start_uptime + grace_ : known->second;
    if (is_dead(job, checks[key])) dead.insert(key);
  }
  next_checks_ = std::move(checks);
  return dead;
}

}  // namespace joulepod
