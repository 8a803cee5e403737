#pragma once

#include "base/os/descriptor.hpp"
#include "operation/node/node_report.hpp"

namespace joulepod {

/// What a node's logic reads from the machine: a real one, or a simulated one.
class Hardware {
 public:
  virtual ~Hardware() = default;
  virtual Moment now() = 0;
  virtual Result<GpuSet*> gpus() = 0;
  /// Whether the machine has NVIDIA GPUs, even if the driver cannot reach them.
  virtual bool has_gpus_installed() { return true; }
  virtual HostReading host() = 0;
  virtual GpuModel model_of(Gpu& gpu) = 0;
};

/// Where a node stores its journal, its usage and its log.
class Storage {
 public:
  virtual ~Storage() = default;
  /// Keeps other writers out until the descriptors close.
  virtual Result<std::vector<Descriptor>> lock() = 0;
  virtual Result<NodeState> load() = 0;
  /// When it returns, the state lasts as long as the GPUs' settings do. If it may not outlive a
  /// reboot, that is added to `problems`.
  virtual Result<void> save(const NodeState& state, Warnings& problems) = 0;
  /// For a change of the governor's steering alone. It need not outlive a reboot, so it is not
  /// synced.
  virtual Result<void> save_steering(const NodeState& state) {
    Warnings problems;
    return save(state, problems);
  }
  /// For a job that has ended while the state cannot be saved.
  virtual void mark_ended(const NodeJob& /*job*/) {}
  /// The last reply from the server, if one is on record.
  virtual std::optional<Contact> contact() { return std::nullopt; }
  /// What has been sampled of the jobs' GPUs. Empty if nothing has.
  virtual ActivityLog activity() { return {}; }
  /// What the job has last written in its progress file.
  virtual std::optional<JobProgress> progress(const NodeJob& /*job*/) { return std::nullopt; }
  virtual Result<void> store_usage(const UsageBatch& batch) = 0;
  /// Shows the job's owner what became of the request; for a finished job, tidies that away.
  virtual Result<void> publish(const NodeJob& job) = 0;
  virtual void log(const std::string& line) = 0;
};

/// What an edit works on. Where the driver cannot be reached there are no GPUs.
struct NodeView {
  NodeState& state;
  const GpuSet& gpus;
  const NodeConfig& config;
  const Moment& now;
  NodeReport& report;

  /// Whether a job with no GPU can be metered from here. A process from which a cgroup hides every
  /// GPU must not read the meter, or the GPUs' energy since the last sample would be lost.
  [[nodiscard]] bool can_meter_cpus() const { return report.is_cpu_only || !gpus.gpus.empty(); }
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

  Node(const NodeConfig& config, Hardware& hardware, Storage& storage)
      : config_(config), hardware_(hardware), storage_(storage) {}

  /// Fails only if nothing was done. What went wrong on the way is in the report.
  Result<NodeReport> update(const Pass& pass, const Edit& edit = {});

 private:
  const NodeConfig& config_;
  Hardware& hardware_;
  Storage& storage_;
};

}  // namespace joulepod
