#pragma once

#include <optional>
#include <string>

#include "model/pod/cluster.hpp"
#include "model/pod/collective.hpp"

namespace joulepod {

/// What a [cluster] table states.
struct ClusterTable {
  std::optional<SystemSpec> system;
  std::optional<int> nodes;
  std::optional<std::string> name;
  std::optional<double> oversubscription;
  std::optional<Bandwidth> storage_write;
  std::optional<double> slowest_rail;
  std::optional<double> weakest_uplinks;
  /// The line of `nodes`, for messages.
  std::string place;

  /// Mistakes are reported by the file's `finish`.
  static ClusterTable read(const TomlTable& table, const Catalog& catalog);
  /// The cluster with these changes. Another system or size brings its own name and storage.
  [[nodiscard]] Result<Cluster> applied_to(Cluster cluster) const;
};

/// Whether a cluster is given as a file, and not as "SYSTEM:NODES".
bool is_cluster_file(const std::string& path);

/// `spec` is "SYSTEM:NODES", or a cluster file. A relative path starts beside the file `from`.
Result<Cluster> load_cluster(const std::string& spec, const Catalog& catalog,
                             const std::string& from = "");

/// The [cluster] table that `load_cluster` reads. It names the system, and does not define it.
std::string cluster_file_text(const Cluster& cluster);

}  // namespace joulepod
