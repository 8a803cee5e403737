#pragma once

#include "operation/node/node.hpp"

namespace joulepod {

struct GpuSample {
  std::string uuid;
  GpuMark mark;
  GpuModel model;
  /// A cgroup hides it, so `mark` is an older reading.
  bool hidden = false;
  bool power_left_out = false;
};

/// Every reading of a node at one moment.
struct Sample {
  Moment now;
  std::vector<GpuSample> gpus;
  HostReading host;
  bool simulated = false;
  /// Some of the GPUs' readings are older ones.
  bool partial = false;
  bool node_power_left_out = false;
  /// The node has no GPU, as against GPUs that cannot be read.
  bool is_cpu_only = false;
};

/// A board that a cgroup hides keeps its reading of `before`, and a later sample makes up for that.
Sample take_sample(Hardware& hardware, const GpuSet& gpus, const Moment& now,
                   const MeterState& before);

/// Only hooks get Slurm's name for the node, so other processes on the host use the name that a
/// hook recorded.
std::string ledger_name_of(const NodeConfig& config, const MeterState& meter);

/// Under a new name the meter begins a new stream, since it may be one of an image's many clones.
void follow_node_name(NodeState& state, const NodeConfig& config);

/// Divides the energy since the last sample among jobs, idle time and unattributed use, and a job's
/// by activity, so that the parts add up exactly. Jobs that have finished are counted for the last
/// time.
void read_meter(NodeState& state, const Sample& sample, const ActivityLog& activity,
                const MeterConfig& config);

}  // namespace joulepod
