#include "operation/gpu/nvml_activity.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace joulepod {
namespace {

constexpr std::array gpm_metric_ids{
    nvml::gpm_sm,   nvml::gpm_tensor,  nvml::gpm_dram,    nvml::gpm_fp64,      nvml::gpm_fp32,
    nvml::gpm_fp16, nvml::gpm_pcie_tx, nvml::gpm_pcie_rx, nvml::gpm_nvlink_rx, nvml::gpm_nvlink_tx};

/// With no room for the list, NVML gives only its length.
template <class Lister>
std::optional<int> count_processes(const Lister& lister, nvml::Device device) {
  unsigned count = 0;
  const nvml::Return code = lister(device, &count, nullptr);
  if (code == nvml::insufficient_size) return static_cast<int>(std::max(count, 1U));
  return code == nvml::success ? std::optional(static_cast<int>(count)) : std::nullopt;
}

std::optional<double> gpm_value(const nvml::GpmMetrics& request, nvml::GpmMetricId id) {
  const nvml::GpmMetric& metric =
      request.metrics[std::ranges::find(gpm_metric_ids, id) - gpm_metric_ids.begin()];
  const bool is_sound =
      metric.result == nvml::success && std::isfinite(metric.value) && metric.value >= 0;
  return is_sound ? std::optional(metric.value) : std::nullopt;
}

std::optional<double> gpm_share(const nvml::GpmMetrics& request, nvml::GpmMetricId id) {
  const std::optional<double> percent = gpm_value(request, id);
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

std::optional<Bandwidth> gpm_rate(const nvml::GpmMetrics& request, nvml::GpmMetricId sent,
                                  nvml::GpmMetricId received) {
  const std::optional<double> out = gpm_value(request, sent);
  const std::optional<double> in = gpm_value(request, received);
  if (!out && !in) return std::nullopt;
  return (out.value_or(0) + in.value_or(0)) * units::MiB / units::s;
}

}  // namespace

GpuCounters read_basic_counters(const nvml::Library& library, nvml::Device device) {
  GpuCounters counters;
  if (const auto rates =
          nvml::query<nvml::Utilization>(library.nvmlDeviceGetUtilizationRates, device)) {
    counters.utilisation = rates->gpu / 100.0;
    counters.memory_utilisation = rates->memory / 100.0;
  }
  if (const auto memory = nvml::query<nvml::Memory>(library.nvmlDeviceGetMemoryInfo_v2, device))
    counters.memory_used = static_cast<double>(memory->used) * units::byte;
  if (const auto clock =
          nvml::query<unsigned>(library.nvmlDeviceGetClockInfo, device, nvml::sm_clock))
    counters.sm_clock = *clock * units::MHz;
  counters.processes = count_processes(library.nvmlDeviceGetComputeRunningProcesses_v3, device);
  if (counters.processes == 0)
    counters.processes =
        count_processes(library.nvmlDeviceGetGraphicsRunningProcesses_v3, device).value_or(0);
  return counters;
}

Restraint restraint_in(unsigned long long reasons) {
  if ((reasons & nvml::thermal_reasons) != 0) return Restraint::heat;
  const unsigned long long limits = nvml::clock_setting_reason | nvml::power_cap_reason |
                                    nvml::hardware_slowdown_reason | nvml::power_brake_reason;
  return (reasons & limits) != 0 ? Restraint::limit : Restraint::none;
}

GpmSampler::GpmSampler(const nvml::Library& library, nvml::Device device)
    : nvml_(library), device_(device) {
  const auto support = nvml::query<nvml::GpmSupport>(nvml_.nvmlGpmQueryDeviceSupport, device);
  if (!support || support->is_supported == 0) return;
  earlier_ = nvml::query<nvml::GpmSample>(nvml_.nvmlGpmSampleAlloc).value_or(nullptr);
  later_ = nvml::query<nvml::GpmSample>(nvml_.nvmlGpmSampleAlloc).value_or(nullptr);
}

GpmSampler::~GpmSampler() {
  for (const nvml::GpmSample sample : {earlier_, later_}) {
    if (sample != nullptr) nvml_.nvmlGpmSampleFree(sample);
  }
}

void GpmSampler::add_to(GpuCounters& counters) {
  if (earlier_ == nullptr || later_ == nullptr) return;
  const bool had_earlier = has_earlier_;
  has_earlier_ = nvml_.nvmlGpmSampleGet(device_, later_) == nvml::success;
  nvml::GpmMetrics request{.count = gpm_metric_ids.size(), .first = earlier_, .second = later_};
  std::swap(earlier_, later_);
  if (!had_earlier || !has_earlier_) return;

  for (std::size_t i = 0; i < gpm_metric_ids.size(); ++i) request.metrics[i].id = gpm_metric_ids[i];
  if (nvml_.nvmlGpmMetricsGet(&request) != nvml::success) return;
  counters.sm = gpm_share(request, nvml::gpm_sm);
  counters.tensor = gpm_share(request, nvml::gpm_tensor);
  counters.dram = gpm_share(request, nvml::gpm_dram);
  counters.floating_point =
      std::max({gpm_share(request, nvml::gpm_fp16), gpm_share(request, nvml::gpm_fp32),
                gpm_share(request, nvml::gpm_fp64)});
  counters.nvlink = gpm_rate(request, nvml::gpm_nvlink_tx, nvml::gpm_nvlink_rx);
  counters.pcie = gpm_rate(request, nvml::gpm_pcie_tx, nvml::gpm_pcie_rx);
}

}  // namespace joulepod
