#pragma once

#include <functional>
#include <span>

#include "model/hardware/catalog.hpp"
#include "operation/gpu/gpu.hpp"
#include "operation/gpu/nvml_abi.hpp"
#include "operation/gpu/simulated_load.hpp"

namespace joulepod {

/// A board that follows the power-speed curve. Processes can share it, unless its curve has a
/// site's measured points, which lie on one process's heap.
struct SimulatedBoard : SimulatedLoad {
  PowerCurve curve;
  Power idle_power;
  /// Offers the workload profiles of a B200.
  bool native = false;
  bool has_gpm = true;

  Power limit;
  /// A cap from the BMC.
  std::optional<Power> outside_limit;
  std::optional<ClockRange> lock;
  nvml::Mask requested;

  /// Heat holds its clock to this.
  std::optional<Frequency> hot_clock;

  /// If there are any, they set its load one after another, over and over. They must outlive it.
  std::span<const LoadPhase> phases;
  std::size_t phase = 0;
  Duration time_in_phase;
  /// Each reading of a counter is off by up to this share.
  double noise = 0;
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
  [[nodiscard]] Restraint restraint() const;
  /// As of now, with its noise.
  [[nodiscard]] GpuCounters counters() const;

  void set_load(const SimulatedLoad& load) { static_cast<SimulatedLoad&>(*this) = load; }
  /// Starts on the first phase, at the time that it was last advanced to.
  void play(std::span<const LoadPhase> workload);
  /// Runs the counters on to `now`. Call it before any change.
  void advance(Duration now);
  /// What a reboot or a reload of the driver does.
  void reset();
};

/// `board` must outlive the GPU. `now` is any clock that does not go back.
std::unique_ptr<Gpu> simulated_gpu(SimulatedBoard& board, GpuIdentity identity,
                                   std::function<Duration()> now);

}  // namespace joulepod
