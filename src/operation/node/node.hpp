#pragma once

#include "base/os/descriptor.hpp"
#include "operation/node/reconciler.hpp"

namespace joulepod {

/// What a node's logic reads from the machine: a real one, or a simulated one.
class Hardware {
 public:
  virtual ~Hardware() = default;
  virtual Moment now() = 0;
  virtual Result<GpuSet*> gpus() = 0;
  /// Whether the machine has NVIDIA GPUs, be they in reach or not.
  virtual bool has_gpus_installed() { return true; }
  virtual HostReading host() = 0;
  virtual GpuModel model_of(Gpu& gpu) = 0;
};

/// Where a node keeps things.
class Storage {
 public:
  virtual ~Storage() = default;
  /// Keeps other writers out until the descriptors close.
  virtual Result<std::vector<Descriptor>> lock() = 0;
  virtual Result<NodeState> load() = 0;
  /// When it returns, the state lasts as long as the GPUs' settings do. If it may not outlive a
  /// reboot, that is added to `problems`.
  virtual Result<void> save(const NodeState& state, Warnings& problems) = 0;
  /// For a job that has ended while the state cannot be saved.
  virtual void mark_ended(const NodeJob& /*job*/) {}
  /// The last reply from the server, if one is on record.
  virtual std::optional<Contact> contact() { return std::nullopt; }
  virtual Result<void> store_usage(const UsageBatch& batch) = 0;
  /// Shows the job's owner what became of the request; for a finished job, tidies that away.
  virtual Result<void> publish(const NodeJob& job) = 0;
  virtual void log(const std::string& line) = 0;
};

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
  /// The server's, as far as the node has it.
  NodePolicy policy;
  bool ceiling_lifted = false;
  /// The node without its GPUs: measured where a sensor was read lately, and otherwise estimated.
  std::optional<Power> host_power;
  /// It has GPUs that the driver cannot reach.
  bool has_unreachable_gpus = false;

  /// It keeps the fallback of a ceiling.
  bool keeps_leases = false;
  LeaseState lease = LeaseState::leased;
  std::string boot_id;
  /// Uptimes: the journal's `tracked_since`, and that of this pass.
  Duration tracked_since;
  Duration uptime;
  /// The uptime at which the ceiling calls for another pass. It is not sent.
  std::optional<Duration> ceiling_changes_at;
  /// The meter's count. It is not sent.
  std::optional<std::int64_t> readings_left_out;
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
  field("policy", report.policy);
  field("ceiling_lifted", report.ceiling_lifted);
  field("host_power_w", report.host_power);
  field("has_unreachable_gpus", report.has_unreachable_gpus);
  field("keeps_leases", report.keeps_leases);
  field("lease", report.lease);
  field("boot_id", report.boot_id);
  field("tracked_since_s", report.tracked_since);
  field("uptime_s", report.uptime);
}

/// What an edit works on. Where the driver cannot be reached there are no GPUs.
struct NodeView {
  NodeState& state;
  const GpuSet& gpus;
  const Config& config;
  const Moment& now;
  NodeReport& report;
};

struct Pass {
  /// Otherwise only GPUs whose requests have changed, or whose last change is unfinished.
  bool all_gpus = false;
  /// Works everything out, and changes nothing anywhere.
  bool dry_run = false;
  /// Keeps the journal, and writes to no GPU.
  bool observe = false;
  /// Reads the meter even if no request changes.
  bool meter = false;
  /// Leaves closed usage in the journal for a later pass to store, which is quicker.
  bool defer_usage = false;
  /// On a machine with no GPU installed, a missing driver is no failure.
  bool may_lack_gpus = false;
};

/// Hooks, commands and the agent all work through this: each edits the requests, and the node
/// meters up to that moment, records its intent, sets its GPUs and reads them back.
class Node {
 public:
  using Edit = std::function<Result<void>(NodeView&)>;

  Node(const Config& config, Hardware& hardware, Storage& storage)
      : config_(config), hardware_(hardware), storage_(storage) {}

  /// Fails only if nothing was done. What went wrong on the way is in the report.
  Result<NodeReport> update(const Pass& pass, const Edit& edit = {});

 private:
  const Config& config_;
  Hardware& hardware_;
  Storage& storage_;
};

}  // namespace joulepod
