#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/core/time.hpp"

// Which node a GPU is in. dcgm-exporter in a container gives the container's name as its host, so
// one GPU comes under several names, and under none that its jobs have.

namespace joulepod {

/// What a GPU's readings are stored under.
struct GpuPlace {
  std::string node;
  std::string gpu;

  auto operator<=>(const GpuPlace&) const = default;
};

/// A source had a GPU under this host name for a time.
struct GpuHost {
  /// Either may be empty.
  std::string uuid;
  std::string instance;
  GpuPlace place;
  Period period;

  bool operator==(const GpuHost&) const = default;
};

class GpuHosts {
 public:
  GpuHosts() = default;
  /// `cluster_nodes` are the names that jobs or meters have. `chosen` is that of --node, or empty.
  GpuHosts(std::set<std::string> cluster_nodes, std::string chosen)
      : cluster_nodes_(std::move(cluster_nodes)), chosen_(std::move(chosen)) {}

  void add(const GpuHost& host);
  [[nodiscard]] const std::vector<GpuHost>& all() const { return hosts_; }

  /// Picks the best name among its host name, its instance, and those that the same UUID has at the
  /// same time; or at any time, if it has no node's name itself. A tie goes to the first added.
  [[nodiscard]] GpuPlace place_of(const GpuHost& host) const;
  /// False for a container's name, an address, and localhost.
  [[nodiscard]] bool names_node(const std::string& name) const;

 private:
  /// From the worst name for a node to the best.
  enum class NameRank { none, container, address, host_name, cluster_node, chosen };

  [[nodiscard]] NameRank rank_of(const std::string& name) const;
  [[nodiscard]] bool has_another_gpu(const GpuPlace& place, const GpuHost& host) const;
  [[nodiscard]] std::vector<const GpuHost*> same_gpu(const GpuHost& host) const;

  std::set<std::string> cluster_nodes_;
  std::string chosen_;
  std::vector<GpuHost> hosts_;
  /// Indices of `hosts_`: by UUID, and by place under both the host name and the instance.
  std::multimap<std::string, std::size_t> by_uuid_;
  std::multimap<GpuPlace, std::size_t> by_place_;
};

}  // namespace joulepod
