#pragma once

#include <map>
#include <set>

#include "operation/schedulers/kubernetes/pod.hpp"

namespace joulepod {

/// A pod that holds GPUs here, with what its whole job asks for.
struct PodOnNode {
  ObjectName name;
  /// Empty where only the kubelet has told of it.
  std::optional<Pod> pod;
  std::set<std::string> devices;
  /// Of those that come through DRA, where they are known.
  std::map<std::string, std::string> uuids;
  PowerAnnotations annotations;
  /// Where its job has GPUs now. Empty while that is not known.
  std::set<std::string> nodes;

  [[nodiscard]] std::string id_of(const std::string& device) const {
    return uuids.contains(device) ? uuids.at(device) : device;
  }

  bool operator==(const PodOnNode&) const = default;
};

/// All that the agent knows of its node's pods at one moment.
struct NodePods {
  /// Empty until the kubelet has answered once.
  std::optional<std::vector<PodOnNode>> holders;
  /// The ids of the jobs that have unfinished pods here. Empty until the API server has answered.
  std::optional<std::set<std::string>> scheduled_jobs;
  bool kubelet_answers = false;
  bool has_nri = false;

  bool operator==(const NodePods&) const = default;
};

}  // namespace joulepod
