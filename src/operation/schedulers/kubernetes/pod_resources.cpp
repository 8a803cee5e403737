#include "operation/schedulers/kubernetes/pod_resources.hpp"

#include "base/os/http_client.hpp"
#include "operation/schedulers/kubernetes/protobuf.hpp"

namespace joulepod {
namespace {

// The numbers of fields in k8s.io/kubelet, pkg/apis/podresources/v1/api.proto.
namespace list_field {
constexpr std::uint32_t pod = 1;
constexpr std::uint32_t pod_name = 1;
constexpr std::uint32_t pod_namespace = 2;
constexpr std::uint32_t container = 3;
constexpr std::uint32_t container_name = 1;
constexpr std::uint32_t devices = 2;
constexpr std::uint32_t dynamic_resource = 5;
constexpr std::uint32_t resource_name = 1;
constexpr std::uint32_t device_id = 2;
constexpr std::uint32_t claim_resource = 4;
constexpr std::uint32_t driver_name = 2;
constexpr std::uint32_t pool_name = 3;
constexpr std::uint32_t device_name = 4;
}  // namespace list_field

/// gRPC puts a flag and a length before each message.
constexpr std::size_t grpc_prefix_bytes = 5;

/// NVIDIA's network cards are resources of nvidia.com too.
bool is_gpu_device(std::string_view resource, std::string_view id) {
  return resource.starts_with("nvidia.com/") &&
         (id.starts_with("GPU-") || id.starts_with("MIG-") || id.starts_with("nvidia"));
}

Result<void> add_container(const ProtobufMessage& container, PodDevices& allocation) {
  const std::string name(container.bytes(list_field::container_name));
  for (const std::string_view bytes : container.all(list_field::devices)) {
    const ProtobufMessage devices = TRY(ProtobufMessage::parse(bytes));
    for (const std::string_view id : devices.all(list_field::device_id)) {
      if (!is_gpu_device(devices.bytes(list_field::resource_name), id)) continue;
      allocation.devices.emplace(id);
      allocation.containers.insert(name);
    }
  }
  for (const std::string_view claim_bytes : container.all(list_field::dynamic_resource)) {
    const ProtobufMessage claim = TRY(ProtobufMessage::parse(claim_bytes));
    for (const std::string_view bytes : claim.all(list_field::claim_resource)) {
      const ProtobufMessage device = TRY(ProtobufMessage::parse(bytes));
      if (device.bytes(list_field::driver_name) != nvidia_dra_driver) continue;
      allocation.dra_devices.insert(dra_device_name(device.bytes(list_field::pool_name),
                                                    device.bytes(list_field::device_name)));
      allocation.containers.insert(name);
    }
  }
  return {};
}

}  // namespace

std::string dra_device_name(std::string_view pool, std::string_view device) {
  return fmt::format("{}/{}/{}", nvidia_dra_driver, pool, device);
}

Result<DevicesByPod> parse_pod_resources(std::string_view reply) {
  DevicesByPod allocations;
  const ProtobufMessage list = TRY(ProtobufMessage::parse(reply));
  for (const std::string_view pod_bytes : list.all(list_field::pod)) {
    const ProtobufMessage pod = TRY(ProtobufMessage::parse(pod_bytes));
    PodDevices allocation;
    for (const std::string_view bytes : pod.all(list_field::container)) {
      const ProtobufMessage container = TRY(ProtobufMessage::parse(bytes));
      TRY(add_container(container, allocation));
    }
    if (allocation.containers.empty()) continue;
    const ObjectName name{.name_space = std::string(pod.bytes(list_field::pod_namespace)),
                          .name = std::string(pod.bytes(list_field::pod_name))};
    allocations[name] = std::move(allocation);
  }
  return allocations;
}

Result<DevicesByPod> ask_kubelet(const KubernetesConfig& config) {
  const std::string socket = config.kubelet_dir + "/pod-resources/kubelet.sock";
  // A new client each time, since libcurl 7.88 fails when it uses such a connection again.
  const HttpAnswer answer = TRY(located(
      socket, HttpClient().call({.url = "http://localhost/v1.PodResourcesLister/List",
                                 .headers = {"Content-Type: application/grpc", "TE: trailers"},
                                 .body = std::string(grpc_prefix_bytes, '\0'),
                                 .timeout = units::s,
                                 .http2_socket = socket})));
  if (answer.header("grpc-status") != "0" || answer.body.size() < grpc_prefix_bytes)
    return failure("{}: the kubelet refuses: {}", socket, quote(answer.header("grpc-message")));
  return parse_pod_resources(std::string_view(answer.body).substr(grpc_prefix_bytes));
}

}  // namespace joulepod
