#pragma once

#include "operation/ledger/plausibility.hpp"
#include "operation/node/meter.hpp"

// How much energy a GPU or a host used between two samples, and how that is known.

namespace joulepod {

/// The sample without the power readings that cannot be true, and with its counters' ages.
Sample checked_sample(Sample sample, const MeterState& before, const MeterConfig& config);

/// For a job's receipt. `used` is the method that replaced the reading.
std::string fault_note(ReadingFault fault, Method used);

struct Interval {
  Duration length;
  /// Whether a job was there, which decides the estimate where nothing is measured.
  bool busy = false;
};

struct GpuEnergy {
  std::int64_t mj = 0;
  Method method = Method::unknown;
  std::optional<Duration> throttled;
  std::optional<ReadingFault> fault;
};

/// `now` is null for a GPU that cannot be read.
GpuEnergy gpu_energy(const GpuMark& before, const GpuSample* now, Interval interval,
                     const MeterConfig& config);

/// Assumed: the part of a GPU node's host power that CPUs and memory stand for.
inline constexpr double cpus_share_of_gpu_host = 0.25;

/// A time between samples that leaves no gap in what the host's sensor covers, even for a job that
/// starts just before the next. Empty where there is no sensor.
std::optional<Duration> longest_host_gap(const HostReading& host);

struct HostEnergy {
  std::int64_t mj = 0;
  std::int64_t measured_mj = 0;
  Method method = Method::unknown;
  std::optional<ReadingFault> fault;
};

/// The node without its GPUs. `gpu_mj` is theirs over the same interval.
HostEnergy host_energy(const MeterState& before, const Sample& now, std::int64_t gpu_mj,
                       Interval interval, const MeterConfig& config);

}  // namespace joulepod
