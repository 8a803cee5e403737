#pragma once

#include <string>

// Two clusters may each have a dgx001. A ledger stores the first under that name, and any other as
// "cluster/dgx001".

namespace joulepod {

/// `joulepod run` gives its jobs the cluster "local" on every machine.
inline bool names_a_cluster(const std::string& cluster) {
  return !cluster.empty() && cluster != "local";
}

inline std::string with_cluster(const std::string& cluster, const std::string& node) {
  return cluster + '/' + node;
}

inline std::string without_cluster(const std::string& cluster, const std::string& node) {
  return node.starts_with(cluster + '/') ? node.substr(cluster.size() + 1) : node;
}

}  // namespace joulepod
