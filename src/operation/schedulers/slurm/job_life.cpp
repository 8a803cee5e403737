#include "operation/schedulers/slurm/job_life.hpp"

#include <sys/stat.h>
#include <algorithm>
#include <filesystem>

#include "base/core/text.hpp"
#include "base/formats/host_list.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/process.hpp"
#include "operation/schedulers/slurm/controller.hpp"

namespace joulepod {
namespace {

// Slurm can leave an empty cgroup behind. Where it is built for several daemons on a host, as on
// Debian, the node's name is in the path.

bool has_v2_cgroup(const JobTraces& job, const std::string& sysfs) {
  for (const std::string& prefix : {std::string(), job.node + '_'}) {
    for (const std::string& name : {"job_" + job.job_id, job.sluid}) {
      const std::string events = fmt::format(
          "{}/fs/cgroup/system.slice/{}slurmstepd.scope/{}/cgroup.events", sysfs, prefix, name);
      if (!name.empty() && contains(read_kernel_file(events), "populated 1")) return true;
    }
  }
  return false;
}

bool has_v1_cgroup(const JobTraces& job, const std::string& sysfs) {
  std::error_code ignored;
  for (const std::string& suffix : {std::string(), '_' + job.node}) {
    for (const auto& step : std::filesystem::directory_iterator(
             fmt::format("{}/fs/cgroup/freezer/slurm{}/uid_{}/job_{}", sysfs, suffix, job.uid,
                         job.job_id),
             ignored)) {
      if (!read_kernel_file(step.path() / "cgroup.procs").empty()) return true;
    }
  }
  return false;
}

bool has_step_daemon(const std::string& job_id) {
  const std::string title = fmt::format("slurmstepd: [{}.", job_id);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const std::string folder = entry.path();
    if (!is_digit(folder.back())) continue;
    // Any user can give a process that title. The owner comes first, since reading the command
    // line of a process that is stuck in the kernel blocks.
    struct stat status {};
    if (::stat(folder.c_str(), &status) != 0) continue;
    if (status.st_uid != 0 && status.st_uid != ::geteuid()) continue;
    if (read_kernel_file(folder + "/cmdline").starts_with(title)) return true;
  }
  return false;
}

}  // namespace

bool job_shows_on_node(const JobTraces& job, const std::string& sysfs) {
  return has_v2_cgroup(job, sysfs) || has_v1_cgroup(job, sysfs) || has_step_daemon(job.job_id);
}

std::optional<bool> job_holds_node(const JobTraces& job, const std::string& slurm_conf) {
  const auto answer =
      capture({{"squeue", "--noheader", "--all", "--jobs=" + job.job_id, "--format=%A %N"},
               without_squeue_defaults({"SLURM_CONF=" + slurm_conf}),
               3 * units::s});
  if (!answer) return std::nullopt;
  if (answer->status != 0) {
    return contains(answer->err, "Invalid job id") ? std::optional(false) : std::nullopt;
  }
  // An array's id also lists its other tasks.
  for (const std::string_view line : split(answer->out, '\n')) {
    if (!line.starts_with(job.job_id + ' ')) continue;
    const auto nodes = expand_hosts(line.substr(job.job_id.size()));
    if (nodes && std::ranges::count(*nodes, job.node) > 0) return true;
  }
  return false;
}

}  // namespace joulepod
