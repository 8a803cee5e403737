// Compiles only if gpu/nvml_abi.hpp agrees with nvml.h, which `check` includes first.

#include <cstddef>

#include "operation/gpu/nvml_abi.hpp"

namespace joulepod::nvml {

template <class T>
constexpr std::size_t size_behind() {
  if constexpr (!std::is_pointer_v<T>) {
    return sizeof(T);
  } else if constexpr (std::is_same_v<T, Device> || std::is_same_v<T, nvmlDevice_t>) {
    return 1000;
  } else if constexpr (std::is_same_v<T, GpmSample> || std::is_same_v<T, nvmlGpmSample_t>) {
    return 500;
  } else {
    return 2000 + size_behind<std::remove_pointer_t<T>>();
  }
}

/// The same number of parameters, each a value or a pointer to something of the same size.
template <class... Ours, class... Theirs>
constexpr bool alike(Return (* /*ours*/)(Ours...), nvmlReturn_t (* /*theirs*/)(Theirs...)) {
  return ((size_behind<Ours>() == size_behind<Theirs>()) && ...);
}

#define SAME_FUNCTION(name, ...)                                     \
  static_assert(alike(static_cast<Return (*)(__VA_ARGS__)>(nullptr), \
                      static_cast<decltype(&::name)>(nullptr)),      \
                #name);
JOULEPOD_NVML_FUNCTIONS(SAME_FUNCTION)

#define SAME_PLACE(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs))
SAME_PLACE(ProfileInfo, id, nvmlWorkloadPowerProfileInfo_v1_t, profileId);
SAME_PLACE(ProfileInfo, priority, nvmlWorkloadPowerProfileInfo_v1_t, priority);
SAME_PLACE(ProfileInfo, conflicts, nvmlWorkloadPowerProfileInfo_v1_t, conflictingMask);
SAME_PLACE(ProfilesInfo, offered, nvmlWorkloadPowerProfileProfilesInfo_v1_t, perfProfilesMask);
SAME_PLACE(ProfilesInfo, profiles, nvmlWorkloadPowerProfileProfilesInfo_v1_t, perfProfile);
SAME_PLACE(CurrentProfiles, requested, nvmlWorkloadPowerProfileCurrentProfiles_v1_t,
           requestedProfilesMask);
SAME_PLACE(CurrentProfiles, enforced, nvmlWorkloadPowerProfileCurrentProfiles_v1_t,
           enforcedProfilesMask);
SAME_PLACE(RequestedProfiles, requested, nvmlWorkloadPowerProfileRequestedProfiles_v1_t,
           requestedProfilesMask);
SAME_PLACE(UpdateProfiles, mask, nvmlWorkloadPowerProfileUpdateProfiles_v1_t, updateProfilesMask);
SAME_PLACE(FieldValue, type, nvmlFieldValue_t, valueType);
SAME_PLACE(FieldValue, result, nvmlFieldValue_t, nvmlReturn);
SAME_PLACE(FieldValue, value, nvmlFieldValue_t, value);
SAME_PLACE(DeviceAttributes, multiprocessors, nvmlDeviceAttributes_t, multiprocessorCount);
SAME_PLACE(Utilization, gpu, nvmlUtilization_t, gpu);
SAME_PLACE(Utilization, memory, nvmlUtilization_t, memory);
SAME_PLACE(Memory, used, nvmlMemory_v2_t, used);
SAME_PLACE(GpmSupport, is_supported, nvmlGpmSupport_t, isSupportedDevice);
SAME_PLACE(GpmMetric, id, nvmlGpmMetric_t, metricId);
SAME_PLACE(GpmMetric, result, nvmlGpmMetric_t, nvmlReturn);
SAME_PLACE(GpmMetric, value, nvmlGpmMetric_t, value);
SAME_PLACE(GpmMetrics, count, nvmlGpmMetricsGet_t, numMetrics);
SAME_PLACE(GpmMetrics, first, nvmlGpmMetricsGet_t, sample1);
SAME_PLACE(GpmMetrics, second, nvmlGpmMetricsGet_t, sample2);
SAME_PLACE(GpmMetrics, metrics, nvmlGpmMetricsGet_t, metrics);

#define SAME_VALUE(ours, theirs) \
  static_assert(static_cast<long long>(ours) == static_cast<long long>(theirs))
SAME_VALUE(version_1<ProfileInfo>, nvmlWorkloadPowerProfileInfo_v1);
SAME_VALUE(version_1<ProfilesInfo>, nvmlWorkloadPowerProfileProfilesInfo_v1);
SAME_VALUE(version_1<CurrentProfiles>, nvmlWorkloadPowerProfileCurrentProfiles_v1);
SAME_VALUE(version_1<RequestedProfiles>, nvmlWorkloadPowerProfileRequestedProfiles_v1);
SAME_VALUE(most_profiles, NVML_WORKLOAD_POWER_MAX_PROFILES);
SAME_VALUE(text_size, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME_VALUE(graphics_clock, NVML_CLOCK_GRAPHICS);
SAME_VALUE(sm_clock, NVML_CLOCK_SM);
SAME_VALUE(Memory{}.version, nvmlMemory_v2);
SAME_VALUE(GpmSupport{}.version, NVML_GPM_SUPPORT_VERSION);
SAME_VALUE(GpmMetrics{}.version, NVML_GPM_METRICS_GET_VERSION);
SAME_VALUE(most_gpm_metrics, NVML_GPM_METRIC_MAX);
SAME_VALUE(gpm_sm, NVML_GPM_METRIC_SM_UTIL);
SAME_VALUE(gpm_tensor, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME_VALUE(gpm_dram, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME_VALUE(gpm_fp64, NVML_GPM_METRIC_FP64_UTIL);
SAME_VALUE(gpm_fp32, NVML_GPM_METRIC_FP32_UTIL);
SAME_VALUE(gpm_fp16, NVML_GPM_METRIC_FP16_UTIL);
SAME_VALUE(gpm_pcie_tx, NVML_GPM_METRIC_PCIE_TX_PER_SEC);
SAME_VALUE(gpm_pcie_rx, NVML_GPM_METRIC_PCIE_RX_PER_SEC);
SAME_VALUE(gpm_nvlink_rx, NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC);
SAME_VALUE(gpm_nvlink_tx, NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC);
SAME_VALUE(clock_setting_reason, nvmlClocksEventReasonApplicationsClocksSetting);
SAME_VALUE(insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
SAME_VALUE(volta, NVML_DEVICE_ARCH_VOLTA);
SAME_VALUE(clear, NVML_POWER_PROFILE_OPERATION_CLEAR);
SAME_VALUE(add, NVML_POWER_PROFILE_OPERATION_SET);
SAME_VALUE(overwrite, NVML_POWER_PROFILE_OPERATION_SET_AND_OVERWRITE);
SAME_VALUE(power_capped_ns_field, NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP);
SAME_VALUE(thermal_slowdown_ns_field, NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN);
SAME_VALUE(thermal_policy_ns_field, NVML_FI_DEV_PERF_POLICY_THERMAL);
SAME_VALUE(unsigned_long_long_value, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
SAME_VALUE(power_cap_reason, nvmlClocksEventReasonSwPowerCap);
SAME_VALUE(hardware_slowdown_reason, nvmlClocksThrottleReasonHwSlowdown);
SAME_VALUE(thermal_reasons,
           nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown);
SAME_VALUE(power_brake_reason, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME_VALUE(invalid_argument, NVML_ERROR_INVALID_ARGUMENT);
SAME_VALUE(not_supported, NVML_ERROR_NOT_SUPPORTED);
SAME_VALUE(no_permission, NVML_ERROR_NO_PERMISSION);
SAME_VALUE(not_found, NVML_ERROR_NOT_FOUND);
SAME_VALUE(driver_not_loaded, NVML_ERROR_DRIVER_NOT_LOADED);
SAME_VALUE(function_not_found, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME_VALUE(gpu_is_lost, NVML_ERROR_GPU_IS_LOST);
SAME_VALUE(reset_required, NVML_ERROR_RESET_REQUIRED);
SAME_VALUE(insufficient_power, NVML_ERROR_INSUFFICIENT_POWER);
SAME_VALUE(interrupt_fault, NVML_ERROR_IRQ_ISSUE);
SAME_VALUE(blocked, NVML_ERROR_OPERATING_SYSTEM);
SAME_VALUE(deprecated, NVML_ERROR_DEPRECATED);
SAME_VALUE(library_mismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
SAME_VALUE(version_mismatch, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);

}  // namespace joulepod::nvml
