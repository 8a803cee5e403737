#include "model/pod/cluster_views.hpp"

namespace joulepod {

Json cluster_json(const Cluster& cluster) {
  const GpuSpec& gpu = cluster.system.gpu;
  return {{"name", cluster.name},
          {"system", cluster.system.name},
          {"nodes", cluster.nodes},
          {"gpu", gpu.name},
          {"gpu_memory_gib", gpu.memory / units::GiB},
          {"power_curve", gpu.curve_extrapolated ? "extrapolated" : "fitted"}};
}

}  // namespace joulepod
