#pragma once

#include <string>
#include <vector>

#include "model/pod/cluster.hpp"

// The cost of NCCL's collectives as latency + bytes / bandwidth (Thakur, Rabenseifner and Gropp
// 2005).
namespace joulepod {

/// What a collective sees of the interconnect. Bandwidths are achieved rates for one GPU, each way.
struct Fabric {
  int domain_gpus = 1;
  int unit_gpus = 1;
  Bandwidth nvlink;
  /// Between nodes under one leaf, and through the spines.
  Bandwidth rail;
  Bandwidth spine;
  Duration launch_latency;
  Duration nvlink_latency;
  Duration rail_latency;
  Duration spine_latency;
  Duration ramp;
  double all_reduce_gain = 1;
};

/// Measured shares of the links' rates, and latencies: catalog/fabric.toml and
/// catalog/fitted/nvlink.toml.
struct FabricConstants {
  double nvlink_share = 1;
  double nic_share = 1;
  Duration launch_latency;
  Duration nvlink_latency;
  Duration nic_latency;
  Duration switch_latency;
  /// A collective reaches its full rate only once its pipeline of chunks is long. One whose bytes
  /// need t at that rate takes t + √(t · ramp), as any pipeline does with the best chunk size.
  Duration ramp;
  /// How much faster than a ring an all-reduce is where NVLink's switches add up the data.
  double switch_reduction = 1;
  /// The GPU generations whose switches cannot.
  std::vector<std::string> ring_only;
};

Fabric fabric_of(const Cluster& cluster, const FabricConstants& constants);
/// The same fabric, with every transfer taking `factor` times as long.
Fabric slowed(Fabric fabric, double factor);

/// The GPUs that take part: `ranks` of them, `stride` apart in the job's order of GPUs.
struct Group {
  int ranks = 1;
  int stride = 1;
};

/// A ring all-gather to `total` bytes. A reduce-scatter costs the same.
Duration all_gather(const Fabric& fabric, Group group, Bytes total);
/// A reduce-scatter and an all-gather in one call, or faster through the switches.
Duration all_reduce(const Fabric& fabric, Group group, Bytes total);
/// Each rank spreads `sent` bytes evenly over the group.
Duration all_to_all(const Fabric& fabric, Group group, Bytes sent);
/// Each rank sends `sent` bytes to the next; the slowest pair sets the time.
Duration send_to_next(const Fabric& fabric, Group group, Bytes sent);

Result<FabricConstants> load_fabric_constants();

}  // namespace joulepod
