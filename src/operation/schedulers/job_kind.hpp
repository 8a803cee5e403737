#pragma once

#include <optional>
#include <string>

#include "base/core/fields.hpp"
#include "base/core/named.hpp"
#include "base/os/process.hpp"

namespace joulepod {

/// Who gave a job its GPUs. `joulepod run` is the local one.
enum class SchedulerKind { slurm, local, kubernetes };

inline constexpr std::array<Named<SchedulerKind>, 3> scheduler_names{
    {{"slurm", SchedulerKind::slurm},
     {"local", SchedulerKind::local},
     {"kubernetes", SchedulerKind::kubernetes}}};
constexpr const auto& names_of(SchedulerKind /*value*/) { return scheduler_names; }

/// For messages.
constexpr std::string_view title_of(SchedulerKind scheduler) {
  switch (scheduler) {
    case SchedulerKind::slurm:
      return "Slurm";
    case SchedulerKind::kubernetes:
      return "Kubernetes";
    case SchedulerKind::local:
      break;
  }
  return "joulepod run";
}

/// Only then may a job be warned that it will be.
constexpr bool can_cancel_jobs(SchedulerKind scheduler) {
  return scheduler == SchedulerKind::slurm;
}

enum class JobKind {
  /// A cluster's scheduler gave it its GPUs.
  scheduled,
  /// A `run` that took its GPUs itself.
  run,
  /// The same under --observe: it is charged for them, and sets nothing.
  observing_run,
  /// A `run` inside another job. Its profile stands in for that job's.
  nested_run,
  /// A `run` that only measures GPUs which another job has.
  onlooker,
};

inline constexpr std::array<Named<JobKind>, 5> job_kind_names{
    {{"scheduled", JobKind::scheduled},
     {"run", JobKind::run},
     {"observing_run", JobKind::observing_run},
     {"nested_run", JobKind::nested_run},
     {"onlooker", JobKind::onlooker}}};
constexpr const auto& names_of(JobKind /*value*/) { return job_kind_names; }

/// Whether another job is charged for the same energy, so that totals leave this one out.
constexpr bool is_nested(JobKind kind) {
  return kind == JobKind::nested_run || kind == JobKind::onlooker;
}

constexpr bool only_observes(JobKind kind) {
  return kind == JobKind::observing_run || kind == JobKind::onlooker;
}

/// What a job's scheduler needs, beside its id, to find it again from its node.
struct JobHandle {
  SchedulerKind scheduler = SchedulerKind::slurm;
  /// Where it is set, the job lives as long as this process.
  std::optional<ProcessIdentity> process;
  /// The scheduler's config, such as slurm.conf.
  std::string config_file;
  /// The name of the job's cgroup, if the scheduler does not derive that from the job's id.
  std::string cgroup;

  [[nodiscard]] bool has_lost_its_process() const {
    return process && identify_process(process->pid) != process;
  }
};

void fields(auto& field, Like<ProcessIdentity> auto& process) {
  field("pid", process.pid);
  field("started", process.started);
}

void fields(auto& field, Like<JobHandle> auto& handle) {
  field("scheduler", handle.scheduler);
  field("process", handle.process);
  field("config_file", handle.config_file);
  field("cgroup", handle.cgroup);
}

}  // namespace joulepod
