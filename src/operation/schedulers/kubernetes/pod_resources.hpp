#pragma once

#include <map>
#include <set>

#include "operation/schedulers/kubernetes/kubernetes_config.hpp"

// Which GPUs the kubelet has given to which pods.

namespace joulepod {

struct PodDevices {
  /// As the device plugin names them: "GPU-…", "GPU-…::1", "MIG-…", "nvidia0/gi1".
  std::set<std::string> devices;
  /// As `dra_device_name` gives them.
  std::set<std::string> dra_devices;
  /// Those that have any of the devices.
  std::set<std::string> containers;

  bool operator==(const PodDevices&) const = default;
};

/// Only of pods that have GPUs. The kubelet gives no UIDs.
using DevicesByPod = std::map<ObjectName, PodDevices>;

inline constexpr std::string_view nvidia_dra_driver = "gpu.nvidia.com";
std::string dra_device_name(std::string_view pool, std::string_view device);

/// The message of a reply to v1.PodResourcesLister/List.
Result<DevicesByPod> parse_pod_resources(std::string_view reply);
Result<DevicesByPod> ask_kubelet(const KubernetesConfig& config);

}  // namespace joulepod
