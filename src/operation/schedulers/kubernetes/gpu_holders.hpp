#pragma once

#include "operation/schedulers/kubernetes/nri_protocol.hpp"
#include "operation/schedulers/kubernetes/pod.hpp"
#include "operation/schedulers/kubernetes/pod_resources.hpp"

namespace joulepod {

struct GpuHolder {
  ObjectName name;
  PodDevices allocation;
  /// The last that the API server said of it. Empty if it has said nothing.
  std::optional<Pod> pod;
  /// The uptime at which the kubelet first listed it.
  Duration first_seen;
};

/// Which pods hold GPUs on the node, from three witnesses of which any may be late or silent: the
/// kubelet, the API server and the container runtime. It is pure.
class GpuHolders {
 public:
  /// `allocations` is empty if the kubelet does not answer. `pods` are the API server's, by UID.
  void update(const std::optional<DevicesByPod>& allocations,
              const std::map<std::string, Pod>& pods, Duration now);
  void container_starts(const ContainerName& container);
  void container_stopped(const ContainerName& container);
  /// The runtime's events may be missed from now on.
  void forget_containers();

  [[nodiscard]] std::vector<GpuHolder> current() const;

 private:
  struct Record : GpuHolder {
    bool is_in_api = false;
    /// The uptime since which it is known to be gone from the node, but for its containers.
    std::optional<Duration> gone_since;
    std::set<std::string> running;
    std::set<std::string> stopped;
  };

  void take_pods(const std::map<std::string, Pod>& pods);

  std::map<ObjectName, Record> records_;
};

}  // namespace joulepod
