#pragma once

#include <array>

#include "model/hardware/native_profile.hpp"

// The few types and functions of NVML that joulepod uses, declared here so that building needs no
// CUDA. tests/nvml_abi checks them against NVIDIA's header.

namespace joulepod::nvml {

using Device = struct DeviceHandle*;
using GpmSample = struct GpmSampleHandle*;

enum Return : int {
  success = 0,
  invalid_argument = 2,
  not_supported = 3,
  no_permission = 4,
  not_found = 6,
  insufficient_size = 7,
  insufficient_power = 8,
  driver_not_loaded = 9,
  interrupt_fault = 11,
  function_not_found = 13,
  gpu_is_lost = 15,
  reset_required = 16,
  blocked = 17,
  library_mismatch = 18,
  version_mismatch = 25,
  deprecated = 26,
  unknown = 999,
};

inline constexpr int graphics_clock = 0;
inline constexpr int sm_clock = 1;
inline constexpr unsigned volta = 5;
inline constexpr unsigned text_size = 96;
inline constexpr unsigned most_profiles = 255;

inline constexpr unsigned power_capped_ns_field = 74;
inline constexpr unsigned thermal_slowdown_ns_field = 269;
/// The same count, in drivers that lack the field above.
inline constexpr unsigned thermal_policy_ns_field = 75;
inline constexpr int unsigned_long_long_value = 3;

inline constexpr unsigned long long clock_setting_reason = 0x2;
inline constexpr unsigned long long power_cap_reason = 0x4;
inline constexpr unsigned long long hardware_slowdown_reason = 0x8;
inline constexpr unsigned long long thermal_reasons = 0x20 | 0x40;
inline constexpr unsigned long long power_brake_reason = 0x80;

template <class Struct>
inline constexpr unsigned version_1 = sizeof(Struct) | 1U << 24;

struct Mask {
  std::array<unsigned, 8> words{};

  static Mask of(const NativeIds& ids) {
    Mask mask;
    for (const int id : ids) mask.words.at(id / 32) |= 1U << id % 32;
    return mask;
  }
  [[nodiscard]] NativeIds ids() const {
    NativeIds ids;
    for (unsigned id = 0; id < most_profiles; ++id) {
      if ((words[id / 32] >> id % 32 & 1U) != 0) ids.insert(static_cast<int>(id));
    }
    return ids;
  }
};

struct ProfileInfo {
  unsigned version = version_1<ProfileInfo>;
  unsigned id = 0;
  unsigned priority = 0;
  Mask conflicts;
};

struct ProfilesInfo {
  unsigned version = version_1<ProfilesInfo>;
  Mask offered;
  /// Indexed by id.
  std::array<ProfileInfo, most_profiles> profiles;
};

struct CurrentProfiles {
  unsigned version = version_1<CurrentProfiles>;
  Mask offered;
  Mask requested;
  Mask enforced;
};

struct RequestedProfiles {
  unsigned version = version_1<RequestedProfiles>;
  Mask requested;
};

enum Operation : int { clear = 0, add = 1, overwrite = 2 };

struct UpdateProfiles {
  Operation operation = overwrite;
  Mask mask;
};

struct FieldValue {
  unsigned id = 0;
  unsigned scope = 0;
  long long timestamp = 0;
  long long latency_us = 0;
  int type = 0;
  Return result = not_supported;
  unsigned long long value = 0;
};

struct DeviceAttributes {
  unsigned multiprocessors = 0;
  std::array<unsigned, 7> engines_and_slices{};
  unsigned long long memory_mb = 0;
};

/// In percent.
struct Utilization {
  unsigned gpu = 0;
  unsigned memory = 0;
};

struct Memory {
  unsigned version = sizeof(Memory) | 2U << 24;
  unsigned long long total = 0;
  unsigned long long reserved = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

struct ProcessInfo {
  unsigned pid = 0;
  unsigned long long used_memory = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

struct GpmSupport {
  unsigned version = 1;
  unsigned is_supported = 0;
};

/// Those of the links are in MiB/s, and the others in percent.
enum GpmMetricId : unsigned {
  gpm_sm = 2,
  gpm_tensor = 5,
  gpm_dram = 10,
  gpm_fp64 = 11,
  gpm_fp32 = 12,
  gpm_fp16 = 13,
  gpm_pcie_tx = 20,
  gpm_pcie_rx = 21,
  gpm_nvlink_rx = 60,
  gpm_nvlink_tx = 61,
};

struct GpmMetric {
  unsigned id = 0;  ///< A GpmMetricId, or 0 where none is asked for.
  Return result = not_supported;
  double value = 0;
  std::array<char*, 3> names{};
};

/// It has grown from one header to the next. A driver reads only the metrics that are asked for.
inline constexpr unsigned most_gpm_metrics = 333;

struct GpmMetrics {
  unsigned version = 1;
  unsigned count = 0;
  GpmSample first = nullptr;
  GpmSample second = nullptr;
  std::array<GpmMetric, most_gpm_metrics> metrics;
};

/// Each function as F(name, parameters...). All return a Return.
#define JOULEPOD_NVML_FUNCTIONS(F)                                                  \
  F(nvmlInit_v2, void)                                                              \
  F(nvmlShutdown, void)                                                             \
  F(nvmlSystemGetDriverVersion, char*, unsigned)                                    \
  F(nvmlDeviceGetCount_v2, unsigned*)                                               \
  F(nvmlDeviceGetHandleByIndex_v2, unsigned, Device*)                               \
  F(nvmlDeviceGetUUID, Device, char*, unsigned)                                     \
  F(nvmlDeviceGetName, Device, char*, unsigned)                                     \
  F(nvmlDeviceGetMinorNumber, Device, unsigned*)                                    \
  F(nvmlDeviceGetArchitecture, Device, unsigned*)                                   \
  F(nvmlDeviceGetPersistenceMode, Device, int*)                                     \
  F(nvmlDeviceGetPowerManagementLimitConstraints, Device, unsigned*, unsigned*)     \
  F(nvmlDeviceGetPowerManagementDefaultLimit, Device, unsigned*)                    \
  F(nvmlDeviceGetPowerManagementLimit, Device, unsigned*)                           \
  F(nvmlDeviceGetEnforcedPowerLimit, Device, unsigned*)                             \
  F(nvmlDeviceSetPowerManagementLimit, Device, unsigned)                            \
  F(nvmlDeviceGetMaxClockInfo, Device, int, unsigned*)                              \
  F(nvmlDeviceGetClockInfo, Device, int, unsigned*)                                 \
  F(nvmlDeviceSetGpuLockedClocks, Device, unsigned, unsigned)                       \
  F(nvmlDeviceResetGpuLockedClocks, Device)                                         \
  F(nvmlDeviceGetTotalEnergyConsumption, Device, unsigned long long*)               \
  F(nvmlDeviceGetPowerUsage, Device, unsigned*)                                     \
  F(nvmlDeviceGetFieldValues, Device, int, FieldValue*)                             \
  F(nvmlDeviceGetCurrentClocksEventReasons, Device, unsigned long long*)            \
  F(nvmlDeviceGetCurrentClocksThrottleReasons, Device, unsigned long long*)         \
  F(nvmlDeviceGetUtilizationRates, Device, Utilization*)                            \
  F(nvmlDeviceGetMemoryInfo_v2, Device, Memory*)                                    \
  F(nvmlDeviceGetComputeRunningProcesses_v3, Device, unsigned*, ProcessInfo*)       \
  F(nvmlDeviceGetGraphicsRunningProcesses_v3, Device, unsigned*, ProcessInfo*)      \
  F(nvmlGpmQueryDeviceSupport, Device, GpmSupport*)                                 \
  F(nvmlGpmSampleAlloc, GpmSample*)                                                 \
  F(nvmlGpmSampleFree, GpmSample)                                                   \
  F(nvmlGpmSampleGet, Device, GpmSample)                                            \
  F(nvmlGpmMetricsGet, GpmMetrics*)                                                 \
  F(nvmlDeviceGetMaxMigDeviceCount, Device, unsigned*)                              \
  F(nvmlDeviceGetMigDeviceHandleByIndex, Device, unsigned, Device*)                 \
  F(nvmlDeviceGetGpuInstanceId, Device, unsigned*)                                  \
  F(nvmlDeviceGetAttributes_v2, Device, DeviceAttributes*)                          \
  F(nvmlDeviceWorkloadPowerProfileGetProfilesInfo, Device, ProfilesInfo*)           \
  F(nvmlDeviceWorkloadPowerProfileGetCurrentProfiles, Device, CurrentProfiles*)     \
  F(nvmlDeviceWorkloadPowerProfileUpdateProfiles_v1, Device, UpdateProfiles*)       \
  F(nvmlDeviceWorkloadPowerProfileSetRequestedProfiles, Device, RequestedProfiles*) \
  F(nvmlDeviceWorkloadPowerProfileClearRequestedProfiles, Device, RequestedProfiles*)

}  // namespace joulepod::nvml
