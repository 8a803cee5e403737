#pragma once

#include <functional>

#include "model/hardware/catalog.hpp"
#include "operation/gpu/gpu.hpp"
#include "operation/gpu/nvml_abi.hpp"

namespace joulepod {

/// A board that follows the power-speed curve. Processes can share it, unless its curve has a
/// site's measured points, which lie on one process's heap.
struct SimulatedBoard {
  PowerCurve curve;
  Power idle_power;
  /// Offers the workload profiles of a B200.
  bool native = false;

  Power limit;
  /// A cap from the BMC.
  std::optional<Power> outside_limit;
  std::optional<ClockRange> lock;
  nvml::Mask requested;

  /// Empty while it idles.
  std::optional<Work> work;
  /// The share of the time in which the work keeps it busy.
  double duty = 1;
  Duration advanced_to;
  double energy_mj = 0;
  Duration throttled;
  /// In seconds at full speed.
  Duration progress;

  static SimulatedBoard of(const GpuSpec& spec);

  [[nodiscard]] std::vector<NativeProfile> offered() const;
  [[nodiscard]] NativeIds enforced_profiles() const;
  [[nodiscard]] Power enforced_limit() const;
  [[nodiscard]] OperatingPoint point() const;
  [[nodiscard]] bool capped() const;
  /// Runs the counters on to `now`. Call it before any change.
  void advance(Duration now);
  /// What a reboot or a reload of the driver does.
  void reset();
};

/// `board` must outlive the GPU. `now` is any clock that does not go back.
std::unique_ptr<Gpu> simulated_gpu(SimulatedBoard& board, GpuIdentity identity,
                                   std::function<Duration()> now);

}  // namespace joulepod
