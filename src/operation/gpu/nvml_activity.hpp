#pragma once

#include "operation/activity/counters.hpp"
#include "operation/gpu/nvml_library.hpp"

namespace joulepod {

/// Utilisation, processes, memory and the SM clock. Under MIG, NVML gives no utilisation.
GpuCounters read_basic_counters(const nvml::Library& library, nvml::Device device);

/// From NVML's mask of the reasons for a lower clock.
Restraint restraint_in(unsigned long long reasons);

/// GPU performance monitoring, on Hopper and later. It needs no DCGM, and can run beside a
/// profiler.
class GpmSampler {
 public:
  /// `library` must outlive it.
  GpmSampler(const nvml::Library& library, nvml::Device device);
  GpmSampler(const GpmSampler&) = delete;
  GpmSampler& operator=(const GpmSampler&) = delete;
  ~GpmSampler();

  /// Adds the means since the last call, if the GPU has them.
  void add_to(GpuCounters& counters);

 private:
  const nvml::Library& nvml_;
  nvml::Device device_;
  /// Null where the GPU has no GPM.
  nvml::GpmSample earlier_ = nullptr;
  nvml::GpmSample later_ = nullptr;
  bool has_earlier_ = false;
};

}  // namespace joulepod
