#include "slurm/job_life.hpp"

#include <sys/stat.h>
#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "os/descriptor.hpp"
#include "os/process.hpp"
#include "slurm/host_list.hpp"

namespace joulepod {
namespace {

bool has_cgroup(const std::string& job_id, uid_t uid) {
  // cgroup v2, then v1. Slurm can leave an empty one behind.
  if (contains(read_kernel_file(fmt::format(
                   "/sys/fs/cgroup/system.slice/slurmstepd.scope/job_{}/cgroup.events", job_id)),
               "populated 1")) {
    return true;
  }
  std::error_code ignored;
  for (const auto& step : std::filesystem::directory_iterator(
           fmt::format("/sys/fs/cgroup/freezer/slurm/uid_{}/job_{}", uid, job_id), ignored)) {
    if (!read_kernel_file(step.path() / "cgroup.procs").empty()) return true;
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

bool job_shows_on_node(const std::string& job_id, uid_t uid) {
  return has_cgroup(job_id, uid) || has_step_daemon(job_id);
}

std::optional<bool> job_holds_node(const std::string& job_id, const std::string& node,
                                   const std::string& slurm_conf) {
  const auto answer =
      capture({{"squeue", "--noheader", "--all", "--jobs=" + job_id, "--format=%A %N"},
               {"SLURM_CONF=" + slurm_conf},
               3 * units::s});
  if (!answer) return std::nullopt;
  if (answer->status != 0) {
    return contains(answer->err, "Invalid job id") ? std::optional(false) : std::nullopt;
  }
  // An array's id also lists its other tasks.
  for (const std::string_view line : split(answer->out, '\n')) {
    if (!line.starts_with(job_id + ' ')) continue;
    const auto nodes = expand_hosts(line.substr(job_id.size()));
    if (nodes && std::ranges::count(*nodes, node) > 0) return true;
  }
  return false;
}

}  // namespace joulepod
