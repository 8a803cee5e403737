#pragma once

#include "operation/activity/activity_log.hpp"
#include "operation/node/reconciler.hpp"

namespace joulepod {

/// What one pass over the node found and did.
struct NodeReport {
  std::string node;
  bool simulated = false;
  /// The node or the command is in observe mode, so nothing is written.
  bool observing = false;
  bool dry_run = false;
  /// Those that this pass looked at.
  std::vector<GpuStatus> gpus;
  std::vector<NodeJob> jobs;
  std::vector<std::string> failures;
  /// The job that the change was about, if there is one.
  std::string job_id;
  /// That job's `energy_by_gpu`, also if it has just ended.
  std::map<std::string, ClaimEnergy> job_energy;
  /// The server's policy, as the node last stored it.
  NodePolicy policy;
  bool budget_lifted = false;
  /// The node without its GPUs: measured where a sensor was read lately, and otherwise estimated.
  std::optional<Power> host_power;
  /// It has GPUs that the driver cannot reach.
  bool has_unreachable_gpus = false;

  /// False where the pass failed, since the journal then cannot keep one.
  bool keeps_leases = false;
  LeaseState lease = LeaseState::leased;
  std::string boot_id;
  /// Uptimes: the journal's `tracked_since`, and that of this pass.
  Duration tracked_since;
  Duration uptime;
  /// The uptime at which the budget caps may next change. It is not sent to commands.
  std::optional<Duration> caps_change_at;
  /// The meter's count. It is not sent to commands.
  std::optional<std::int64_t> readings_left_out;
  /// Nor are these.
  bool is_cpu_only = false;
  /// For a node with no GPU, whose host's sensor is all that it has.
  std::optional<Duration> longest_sample_gap;
  ActivityLog activity;
  std::vector<WasteAction> waste_actions;
};

void fields(auto& field, Like<NodeReport> auto& report) {
  field("node", report.node);
  field("simulated", report.simulated);
  field("observing", report.observing);
  field("dry_run", report.dry_run);
  field("gpus", report.gpus);
  field("jobs", report.jobs);
  field("failures", report.failures);
  field("job_id", report.job_id);
  field("job_energy", report.job_energy);
  field("policy", report.policy);
  field("ceiling_lifted", report.budget_lifted);
  field("host_power_w", report.host_power);
  field("has_unreachable_gpus", report.has_unreachable_gpus);
  field("lease", report.lease);
  field("boot_id", report.boot_id);
  field("tracked_since_s", report.tracked_since);
  field("uptime_s", report.uptime);
}

/// What the server gets of it.
ReportedJob reported_job(const NodeJob& job, const NodeReport& report);
AgentReport agent_report(const NodeReport& report);

}  // namespace joulepod
