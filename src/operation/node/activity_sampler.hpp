#pragma once

#include "operation/activity/waste_config.hpp"
#include "operation/node/local_node.hpp"

namespace joulepod {

/// Reads each GPU that one of the jobs has.
std::vector<HeldSample> sample_held_gpus(Hardware& hardware, const GpuSet& gpus,
                                         std::span<const NodeJob> jobs);

/// Keeps the node's activity log up to date between passes. It writes to no GPU and no journal.
class ActivitySampler {
 public:
  /// `local` must outlive it.
  ActivitySampler(LocalNode& local, WasteConfig config)
      : local_(local), config_(std::move(config)) {}

  /// The jobs whose GPUs are to be sampled, as of the latest pass.
  void follow(std::vector<NodeJob> jobs);
  /// As an uptime. Empty while there is nothing to sample.
  [[nodiscard]] std::optional<Duration> next_sample() const;
  /// Does nothing before then.
  Result<void> sample_if_due();

  /// Whether a GPU whose clock is lowered was not idle at the latest sample.
  [[nodiscard]] bool has_clock_to_lift() const { return has_clock_to_lift_; }
  [[nodiscard]] const std::vector<HeldSample>& latest() const { return latest_; }

 private:
  std::optional<Bandwidth> network_rate(Duration now);

  LocalNode& local_;
  WasteConfig config_;
  std::vector<NodeJob> jobs_;
  std::vector<HeldSample> latest_;
  bool has_clock_to_lift_ = false;
  /// Uptimes.
  Duration sampled_at_;
  Duration network_read_at_;
  std::optional<Bytes> network_traffic_;
  std::optional<Bandwidth> network_rate_;
};

}  // namespace joulepod
