#include "operation/node/dead_jobs.hpp"

#include "operation/schedulers/slurm/job_life.hpp"

namespace joulepod {

bool DeadJobFinder::is_dead(const NodeJob& job, Duration& next_look) const {
  // Every pass closes the runs that are gone.
  if (job.process || uptime() < next_look) return false;
  next_look = uptime() + config_.agent.grace;
  const JobTraces traces = job.traces_on(config_.node_name);
  if (job_shows_on_node(traces, config_.meter.sysfs)) return false;
  if (!file_exists(job.slurm_conf) || !find_program("squeue")) return true;
  // Thousands of nodes may be asking one controller.
  next_look += 3 * config_.agent.grace;
  return job_holds_node(traces, job.slurm_conf) == false;
}

std::set<std::string> DeadJobFinder::find(const std::vector<NodeJob>& jobs) {
  std::set<std::string> dead;
  std::map<std::string, Duration> looks;
  for (const NodeJob& job : jobs) {
    const std::string key = job.stay.key();
    const auto known = next_looks_.find(key);
    looks[key] =
        known == next_looks_.end() ? job.start_uptime + config_.agent.grace : known->second;
    if (is_dead(job, looks[key])) dead.insert(key);
  }
  next_looks_ = std::move(looks);
  return dead;
}

}  // namespace joulepod
