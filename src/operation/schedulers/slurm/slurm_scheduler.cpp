#include "operation/schedulers/slurm/slurm_scheduler.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <filesystem>

#include "base/formats/host_list.hpp"
#include "base/formats/text_file.hpp"
#include "base/formats/values.hpp"
#include "base/os/descriptor.hpp"
#include "inputs/sacct/sacct_row.hpp"
#include "inputs/slurm_conf/conf_file.hpp"
#include "operation/schedulers/slurm/admin_comment.hpp"
#include "operation/schedulers/slurm/controller.hpp"
#include "operation/schedulers/slurm/job_facts.hpp"

namespace joulepod {
namespace {

// Slurm can leave an empty cgroup behind. Where it is built for several daemons on a host, as on
// Debian, the node's name is in the path.

bool has_v2_cgroup(const JobOnNode& job, const std::string& sysfs) {
  for (const std::string& prefix : {std::string(), job.node + '_'}) {
    for (const std::string& name : {"job_" + job.job_id, job.handle.cgroup}) {
      const std::string events = fmt::format(
          "{}/fs/cgroup/system.slice/{}slurmstepd.scope/{}/cgroup.events", sysfs, prefix, name);
      if (!name.empty() && contains(read_kernel_file(events), "populated 1")) return true;
    }
  }
  return false;
}

bool has_v1_cgroup(const JobOnNode& job, const std::string& sysfs) {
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

struct StartedJob {
  /// One task of an array has the array's own raw id, which to Slurm's commands means every task.
  /// This id names the one job alone.
  std::string id;
  std::optional<Duration> time_limit;
};

/// Empty if squeue does not list it in one of those states.
Result<std::optional<StartedJob>> find_started_job(const std::string& job_id,
                                                   const std::string& states,
                                                   const std::string& slurm_conf = "") {
  if (!number_in(1, UINT32_MAX)(job_id)) return bad_input("{} is no job's id", quote(job_id));
  const std::string text = TRY(ask_slurm({"squeue", "--noheader", "--all", "--states=" + states,
                                          "--jobs=" + job_id, "--format=%A|%i|%l"},
                                         slurm_conf));
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() != 3 || cells[0] != job_id) continue;
    return StartedJob{.id = std::string(cells[1]),
                      .time_limit = sacct_span(trim(cells[2]), units::min).value_or(std::nullopt)};
  }
  return std::nullopt;
}

Result<void> check_slurm_conf(const JobOnNode& job) {
  // Slurm's commands would wait a minute for the file to appear.
  if (file_exists(job.handle.config_file)) return {};
  return failure("its prolog named no slurm.conf that is here");
}

}  // namespace

bool SlurmScheduler::shows_on_node(const JobOnNode& job) const {
  return has_v2_cgroup(job, sysfs_) || has_v1_cgroup(job, sysfs_) || has_step_daemon(job.job_id);
}

std::optional<bool> SlurmScheduler::holds_node(const JobOnNode& job) const {
  const std::string& slurm_conf = job.handle.config_file;
  // With no config, this node is under no controller that could know the job.
  if (!file_exists(slurm_conf)) return false;
  // A job with no step on a node shows nothing there, unless PrologFlags has Contain.
  if (!find_program("squeue")) return std::nullopt;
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

Result<void> SlurmScheduler::notify_user(const JobOnNode& job, const std::string& text) const {
  TRY(check_slurm_conf(job));
  TRY(ask_slurm({"scontrol", "notify", job.job_id, text}, job.handle.config_file));
  return {};
}

Result<void> SlurmScheduler::leave_receipt(const JobOnNode& job,
                                           const ShortReceipt& receipt) const {
  return add_to_admin_comment(job.job_id, receipt.figures);
}

Result<void> SlurmScheduler::cancel(const JobOnNode& job) const {
  TRY(check_slurm_conf(job));
  const std::optional<StartedJob> found =
      TRY(find_started_job(job.job_id, "RUNNING", job.handle.config_file));
  if (!found) return failure("squeue does not list it as running");
  if (contains(found->id, "+"))
    return failure("it is a part of a heterogeneous job, whose other parts may need it");
  TRY(ask_slurm({"scancel", found->id}, job.handle.config_file));
  return {};
}

bool SlurmScheduler::can_be_asked() const {
  // With no slurm.conf, Slurm's commands would search the network for a controller.
  return find_slurm_conf() && find_program("squeue");
}

bool SlurmScheduler::could_have_job(const std::string& job_id) const {
  return std::ranges::all_of(job_id, is_digit);
}

Result<std::vector<JobFacts>> SlurmScheduler::job_facts(
    const std::vector<std::string>& job_ids) const {
  return ask_job_facts(job_ids);
}

Result<std::vector<QueuedJob>> SlurmScheduler::queue() const {
  // To squeue, a job whose nodes are still booting is not RUNNING.
  return parse_queue(TRY(ask_slurm(
      {"squeue", "--all", "--noheader", "--states=PENDING,CONFIGURING,RUNNING", queue_format})));
}

Result<void> SlurmScheduler::move_start(const std::string& job_id, Instant start) const {
  TRY(ask_slurm({"scontrol", "update", "JobId=" + job_id, "StartTime=" + scontrol_time(start)}));
  return {};
}

Result<std::map<std::string, JobInProgress>> SlurmScheduler::jobs_in_progress() const {
  const std::string text = TRY(ask_slurm(
      {"squeue", "--noheader", "--all", "--states=RUNNING,SUSPENDED", "--format=%A|%T|%M"}));
  std::map<std::string, JobInProgress> jobs;
  for (const std::string_view line : split(text, '\n')) {
    enum Column : std::size_t { id, state, run_time, count };
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() != count) continue;
    const auto span = sacct_span(trim(cells[run_time]), units::s).value_or(std::nullopt);
    jobs[std::string(cells[id])] = {.is_suspended = cells[state] == "SUSPENDED",
                                    .run_time = span.value_or(Duration{})};
  }
  return jobs;
}

Result<void> SlurmScheduler::suspend(const std::string& job_id) const {
  const std::optional<StartedJob> job = TRY(find_started_job(job_id, "RUNNING"));
  if (!job) return failure("squeue does not list it as running");
  TRY(ask_slurm({"scontrol", "suspend", job->id}));
  return {};
}

Result<void> SlurmScheduler::resume(const std::string& job_id) const {
  const std::optional<StartedJob> job = TRY(find_started_job(job_id, "SUSPENDED"));
  if (!job) return failure("squeue does not list it as suspended");
  TRY(ask_slurm({"scontrol", "resume", job->id}));
  return {};
}

Result<void> SlurmScheduler::extend_time_limit(const std::string& job_id, int minutes) const {
  const std::optional<StartedJob> job = TRY(find_started_job(job_id, "RUNNING,SUSPENDED"));
  if (!job) {
    return failure(
        "squeue does not list it; if it still runs, make the server's user a Slurm operator");
  }
  if (!job->time_limit) return {};
  TRY(ask_slurm({"scontrol", "update", "JobId=" + job->id,
                 fmt::format("TimeLimit={:.0f}", *job->time_limit / units::min + minutes)}));
  return {};
}

}  // namespace joulepod
