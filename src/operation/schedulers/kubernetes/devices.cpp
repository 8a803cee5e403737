#include "operation/schedulers/kubernetes/devices.hpp"

#include "operation/schedulers/kubernetes/api.hpp"
#include "operation/schedulers/kubernetes/pod_resources.hpp"

namespace joulepod {
namespace {

/// GKE's names: "nvidia0" is /dev/nvidia0, "nvidia0/gi1" a slice of it, and "/vgpu1" after either
/// a replica.
Result<Claim> claim_of_gke_device(const GpuSet& gpus, std::string_view device) {
  for (const auto& gpu : gpus.gpus) {
    const std::string board = fmt::format("nvidia{}", gpu->identity().minor.value_or(-1));
    if (device == board) return Claim{gpu->identity().uuid};
    if (!device.starts_with(board + '/')) continue;
    for (const MigSlice& slice : gpu->slices()) {
      if (slice.instance && device == fmt::format("{}/gi{}", board, *slice.instance))
        return claim_of_slice(*gpu, slice);
    }
  }
  return failure("NVML has no device {}", quote(device));
}

std::string_view without_replica(std::string_view device) {
  return device.substr(0, std::min(device.find("::"), device.find("/vgpu")));
}

}  // namespace

std::optional<DraDevices> parse_resource_slice(const JsonInput& slice) {
  if (text_at(slice, {"spec", "driver"}) != nvidia_dra_driver) return std::nullopt;
  const std::string pool = text_at(slice, {"spec", "pool", "name"});
  DraDevices uuids;
  for (const JsonInput& device : value_at(slice, {"spec", "devices"})) {
    const std::string uuid = text_at(device, {"attributes", "uuid", "string"});
    if (!uuid.empty()) uuids[dra_device_name(pool, text_at(device, {"name"}))] = uuid;
  }
  return uuids;
}

bool is_replica(std::string_view device) { return without_replica(device) != device; }

bool is_whole_board(std::string_view device) {
  return !is_replica(device) && !device.starts_with("MIG-") && !contains(device, "/");
}

Result<Claim> claim_of_device(const GpuSet& gpus, std::string_view device) {
  device = without_replica(device);
  // It stays the pod's even while the driver cannot reach it.
  if (device.starts_with("GPU-")) return Claim{std::string(device)};
  if (device.starts_with("MIG-")) return TRY(claims_named(gpus, device)).front();
  if (device.starts_with(nvidia_dra_driver))
    return failure("no ResourceSlice of this node gives the UUID of {}", quote(device));
  return claim_of_gke_device(gpus, device);
}

}  // namespace joulepod
